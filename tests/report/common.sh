# shellcheck shell=bash
# For the scripts in this folder, whose first argument is the program built from subject.c.
set -euo pipefail

# shellcheck disable=SC2034
subject=$1 collectors=(Serial Parallel ConcMarkSweep G1)
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'cd "$here" && rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# need_tool VARIABLE TOOL
need_tool() {
    [[ -n ${!1:-} && -x ${!1}/bin/$2 ]] || skip "set $1 to a JDK that has $2"
}

# dump_all: a dump under each collector and one of a conservative heap, as NAME.hprof, with the
# heap walk's counts in NAME.walk.
dump_all() {
    for collector in "${collectors[@]}"; do
        TENURE_OPTIONS=-XX:+Use${collector}GC "$subject" dump "$collector.hprof" >"$collector.walk"
    done
    TENURE_OPTIONS=-XX:+UseSerialGC "$subject" dump stack.hprof conservative >stack.walk
}
