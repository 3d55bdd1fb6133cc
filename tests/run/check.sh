# shellcheck shell=bash
# What the shell tests share. Sourcing it moves to an empty folder, which is removed at the end.
set -euo pipefail
unset TENURE_OPTIONS

# shellcheck disable=SC2034 # for the tests
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAIL: $1" >&2
    echo "after: ${last_command:-nothing}" >&2
    tail -n 40 out err >&2 2>/dev/null || true
    exit 1
}

# expect STATUS COMMAND...: runs it, with its output in the files `out` and `err`.
expect() {
    local wanted=$1 status=0
    shift
    last_command=$*
    "$@" >out 2>err || status=$?
    ((status == wanted)) || fail "exit status $status, not $wanted"
}

# has FILE PATTERN, lacks FILE PATTERN
has() { grep -qE -- "$2" "$1" || fail "$1 does not match: $2"; }
lacks() { ! grep -qE -- "$2" "$1" || fail "$1 matches: $2"; }
