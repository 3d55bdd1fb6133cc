#!/usr/bin/env bash
# checksums.sh TENURE SIZE ARGUMENT...: every workload gives the checksum of its Java version.
source "$(dirname "$0")/check.sh"

count=0
while read -r workload size _ checksum; do
    [[ $size == "$2" ]] || continue
    expect 0 "$1" run "$workload" --size "$size" --json "${@:3}"
    has out "\"checksum\":\"$checksum\""
    count=$((count + 1))
done <"$project/bench/expected.tsv"
((count == 6)) || fail "$count workloads ran, not 6"
