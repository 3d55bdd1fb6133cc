#!/usr/bin/env bash
# setup.sh LIST...: installs the missing ones of the Debian packages in the lists, one a line.
# Where it cannot, it names them and lets the build find out what is really absent.
set -euo pipefail
[[ ${TENURE_SETUP:-} != no ]] || exit 0

mapfile -t packages < <(sed 's/#.*//' "$@" | grep -oE '[^[:space:]]+' | sort -u)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Tenure uses the equivalents of:"
    echo "  ${packages[*]}"
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    status=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) || true
    grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet -o DPkg::Lock::Timeout=300)
((EUID == 0)) || apt=(sudo "${apt[@]}")

echo "Installing missing packages (TENURE_SETUP=no skips this): ${missing[*]}"
"${apt[@]}" update || true # One source that is out of reach need not matter.
if ! "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"; then
    echo "They could not be installed. As root, run: apt-get install ${missing[*]}" >&2
fi
