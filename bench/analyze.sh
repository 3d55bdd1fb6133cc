#!/usr/bin/env bash
# Times `tenure analyze` against `grep -c 'secs]'` on a large, detailed G1 log, in alternating runs.
# Usage: bench/analyze.sh [MEGABYTES [ROUNDS [SAMPLE_LOG]]]      (needs GNU time)
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
megabytes=${1:-100}
rounds=${2:-11}
sample=${3:-$root/tests/analyze/logs/g1-details.log}
tenure=${TENURE:-$root/build/tenure}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
log=$scratch/gc.log

# Repeats the sample as one long run, by moving each copy's time stamps on.
awk -v bytes="$((megabytes * 1000000))" '
    { lines[NR] = $0 }
    /^[0-9]+\.[0-9]+: / { period = int($1) + 1 }
    END {
        for (shift = 0; written < bytes; shift += period)
            for (i = 1; i <= NR; i++) {
                line = lines[i]
                if (match(line, /^[0-9]+\.[0-9]+: /))
                    line = sprintf("%.3f: %s", line + shift, substr(line, RLENGTH + 1))
                print line
                written += length(line) + 1
            }
    }' "$sample" >"$log"

# microseconds COMMAND...: its wall time. Output goes to a file, since grep stops early on /dev/null.
microseconds() {
    local start=${EPOCHREALTIME/./}
    "$@" >"$scratch/output"
    echo $((${EPOCHREALTIME/./} - start))
}

median() { sort -g | sed -n "$(((rounds + 1) / 2))p"; }

# This run also fills the page cache for both.
command time -f %M -o "$scratch/kilobytes" "$tenure" analyze "$log" | sed -n 1p
for ((round = 0; round < rounds; round++)); do
    echo "$(microseconds grep -c 'secs]' "$log") $(microseconds "$tenure" analyze "$log")"
done >"$scratch/times"

printf '%-16s %8.1f ms\n' grep "$(awk '{ print $1 / 1000 }' "$scratch/times" | median)" \
    'tenure analyze' "$(awk '{ print $2 / 1000 }' "$scratch/times" | median)"
printf '%-16s %8.2f (median of %d pairs, on %d MB)\n' ratio \
    "$(awk '{ print $2 / $1 }' "$scratch/times" | median)" "$rounds" "$megabytes"
printf '%-16s %8d MB\n' 'peak memory' "$(($(cat "$scratch/kilobytes") / 1000))"
