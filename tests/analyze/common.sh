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

# invoke COMMAND STATUS ARGUMENT...: checks the exit status, and leaves the output in ./out and ./err.
invoke() {
    local status=0
    "$tenure" "$1" "${@:3}" >out 2>err || status=$?
    ((status == $2)) || fail "$1 ${*:3} gave status $status: $(cat err)"
}

analyze() { invoke analyze "$@"; }

has() { grep -qF -- "$2" "$1" || fail "no '$2' in: $(head -c 3000 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "'$2' in $1"; }
same() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }

# figure FILTER: from the JSON in ./out.
figure() { tail -n 1 out | jq -rc "$1"; }

# Sets java8 and java25, or skips the test. scripts/jdk.sh finds these folders.
# shellcheck disable=SC2034 # for the scripts
need_jdks() {
    [[ -n ${JDK8_HOME:-} && -n ${JDK25_HOME:-} ]] || skip "JDK8_HOME and JDK25_HOME are not set"
    java8=$JDK8_HOME/bin/java java25=$JDK25_HOME/bin/java
}
