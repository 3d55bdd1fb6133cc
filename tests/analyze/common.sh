# shellcheck shell=bash
# Sourced by each script here, whose first argument is the tenure command.
set -euo pipefail
tenure=$1
# shellcheck disable=SC2034 # for the scripts
logs=$(cd "$(dirname "$0")/logs" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# analyze STATUS ARGUMENT...: checks the exit status, and leaves the output in ./out and ./err.
analyze() {
    local expected=$1 status=0
    shift
    "$tenure" analyze "$@" >out 2>err || status=$?
    ((status == expected)) || fail "analyze $* gave status $status: $(cat err)"
}

has() { grep -qF -- "$2" "$1" || fail "no '$2' in: $(head -c 3000 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "'$2' in $1"; }
same() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }

# figure FILTER: from the JSON in ./out.
figure() { tail -n 1 out | jq -rc "$1"; }
