#!/usr/bin/env bash
# command_line.sh TENURE: options, output and exit statuses of `tenure run WORKLOAD`.
source "$(dirname "$0")/check.sh"

tenure=$1
queue=("$tenure" run queue --size small)
checksum=1c2215fb014a2c9d

# refused PATTERN ARGUMENT...
refused() {
    expect 2 "$tenure" run "${@:2}"
    has err "$1"
    lacks out .
}

expect 0 "$tenure" --version
has out '^tenure [0-9]+\.[0-9]+\.[0-9]+$'
expect 0 "$tenure" run --help
has out '^Usage: tenure run'
has out '^  cache2 +608 MB'

refused 'name a workload'
refused "'tree' is neither" tree
refused "'splay' is extra" queue splay
refused "not 'huge'" queue --size huge
refused '--size needs a value' queue --size
refused "not 'some'" queue --roots=some
refused "no option '--fast'" queue --fast
refused 'UseSerialGc' queue -XX:+UseSerialGc
refused 'for workloads' any.heap --json

# Flags stand anywhere, and the JSON comes after the log's exit summary.
expect 0 "$tenure" run -XX:+UseSerialGC --json queue -XX:+PrintGCDetails --size=small
has out '^ tenured generation'
tail -n 1 out | python3 -c '
import json, sys
result = json.load(sys.stdin)
assert (result["workload"], result["size"], result["collector"]) == ("queue", "small", "serial")
assert result["checksum"] == sys.argv[1]
assert 0 < result["max_stall_ms"] <= 1000 * result["seconds"] + 1
assert result["pauses"]["count"] >= max(1, result["pauses"]["full"])
' "$checksum" || fail "the last line is not the result"

# The heap is the workload's own, unless either end of it is given.
expect 0 "${queue[@]}" -XX:+UseG1GC
has out "checksum +$checksum"
has out 'at most 16 MB'
expect 0 "${queue[@]}" -XX:+UseG1GC -Xmx14m
has out 'at most 14 MB'
expect 0 "${queue[@]}" -XX:+UseG1GC -Xms32m -XX:MaxRAM=1g
has out 'at most 256 MB'
TENURE_OPTIONS=-Xmx14m expect 0 "${queue[@]}" -XX:+UseG1GC
has out 'at most 14 MB'

# Too large for compressed references.
expect 0 "${queue[@]}" -XX:+UseSerialGC -Xms16m -Xmx32g
has out "checksum +$checksum"

expect 0 "$tenure" run server --size small --json -XX:-UseCompressedOops
python3 -c '
import json
result = json.load(open("out"))
assert 0 < result["p50_ms"] <= result["p99_ms"] <= result["p999_ms"] <= result["max_stall_ms"]
assert result["seconds"] >= 2999 * 40e-6, "the last request was served before it was due"
assert result["cpu_seconds"] > 0 and result["compressed_references"] is False
' || fail "the latencies are wrong"

# When one thread of relay fails, those that wait for its mail end too.
expect 1 "$tenure" run relay --json -XX:+UseSerialGC -Xmx12m
has err "^tenure run: relay: OutOfMemoryError"

for workload in queue cache2; do
    expect 1 "$tenure" run "$workload" --size small --json -XX:+UseSerialGC -Xmx4m
    has err "^tenure run: $workload: OutOfMemoryError"
    lacks out checksum
done
"$tenure" run queue --size small -XX:+UseSerialGC -Xmx4m >both 2>&1 || true
[[ $(grep -o OutOfMemoryError both | wc -l) == 1 ]] || fail "the error is not told exactly once"
