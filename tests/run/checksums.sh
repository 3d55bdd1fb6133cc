#!/usr/bin/env bash
# checksums.sh TENURE SIZE ARGUMENT...: every workload gives the checksum of its Java version.
source "$(dirname "$0")/check.sh"

count=0
while read -r workload size _ checksum _; do
    [[ $size == "$2" ]] || continue
    count=$((count + 1))
    # At full size these take too long for a test. The benchmark checks them.
    [[ $size != standard || $workload != @(graph|server) ]] || continue
    expect 0 "$1" run "$workload" --size "$size" --json "${@:3}"
    has out "\"checksum\":\"$checksum\""
done <"$project/bench/expected.tsv"
listed=$("$1" run --help | grep -c ' MB (small: ')
((count == listed)) || fail "$count workloads ran, not $listed"
