#!/bin/bash
# debugging.sh PAGE COMPILER ARGUMENT...: builds the page's C as one program, runs each command of
# its console blocks under every collector, and compares the output, less addresses.
set -euo pipefail
page=$1 compiler=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ulimit -c 0

blocks() { awk -v kind="$1" '/^```/ { inside = $0 ~ "^```" kind "$"; next } inside' "$page"; }
blocks 'c( part)?' >mistakes.c
blocks console >expected
[ -s expected ]
"$compiler" -std=c11 -O2 mistakes.c "$@" -o mistakes

for collector in Serial Parallel ConcMarkSweep G1; do
    grep '^\$ ' expected | while IFS= read -r command; do
        echo "$command"
        IFS="'" read -r _ options call <<<"$command"
        output=$(TENURE_OPTIONS="-XX:+Use${collector}GC $options" ./mistakes "${call##* }" 2>&1) || true
        if [[ $* == *-fsanitize=*address* && $command == *ALot*stale-read ]]; then
            [[ $output == *use-after-poison* ]] && output=dededededededede || output="unreported: $output"
        fi
        sed -E 's/0x[0-9a-f]+/0x.../g' <<<"$output"
    done >"$collector"
    diff -u expected "$collector"
done
