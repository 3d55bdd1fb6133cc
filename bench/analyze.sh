#!/usr/bin/env bash
# Times `tenure analyze` against `grep -c` for the pauses, on large logs in both formats, with and
# without heap and safepoint lines, in alternating runs.
# Usage: bench/analyze.sh [MEGABYTES [ROUNDS [SAMPLE_LOG...]]]      (needs GNU time)
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
megabytes=${1:-100}
rounds=${2:-11}
samples=("${@:3}")
((${#samples[@]} > 0)) ||
    samples=("$root"/tests/analyze/logs/{g1-{details,heap-safepoint,all},parallel-all,jdk25-g1-{gc-star,heap-safepoint}}.log)
tenure=${TENURE:-$root/build/tenure}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
log=$scratch/gc.log

# repeat SAMPLE: as one long run, by moving each copy's uptimes, dates and GC ids on.
repeat() {
    python3 - "$1" "$((megabytes * 1000000))" <<'PYTHON'
import datetime, re, sys
text = open(sys.argv[1]).read()
first = text.rfind("\n", 0, re.search(r"\[GC|GC\(0\)|\{Heap", text).start()) + 1
last = re.search(r"^Heap$|^.*\[gc,(heap,)?exit|\Z", text, re.M).start()
stamp = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)|(\d+)(?=\.\d{3}(?::|s\]))|(?<=GC\()(\d+)")
pieces = stamp.split(text[first:last])
seconds = 1 + max(int(uptime) for uptime in pieces[2::4] if uptime)
ids = 1 + max((int(gc_id) for gc_id in pieces[3::4] if gc_id), default=0)
written = sys.stdout.write(text[:first])
copy = 0
while written < int(sys.argv[2]):
    moved = pieces[:]
    step = datetime.timedelta(seconds=copy * seconds)
    dates = {d: (datetime.datetime.fromisoformat(d) + step).isoformat() for d in set(pieces[1::4]) if d}
    moved[1::4] = [dates.get(date, "") for date in pieces[1::4]]
    moved[2::4] = [str(int(uptime) + copy * seconds) if uptime else "" for uptime in pieces[2::4]]
    moved[3::4] = [str(int(gc_id) + copy * ids) if gc_id else "" for gc_id in pieces[3::4]]
    written += sys.stdout.write("".join(moved))
    copy += 1
PYTHON
}

# microseconds COMMAND...: its wall time. Output goes to a file, since grep stops early on /dev/null.
microseconds() {
    local start=${EPOCHREALTIME/./}
    "$@" >"$scratch/output"
    echo $((${EPOCHREALTIME/./} - start))
}

# median EXPRESSION: over the pairs of times, with grep's as $1.
median() { awk "{ print $1 }" "$scratch/times" | sort -g | sed -n "$(((rounds + 1) / 2))p"; }

printf '%-30s %9s %9s %11s %6s %10s\n' "log ($megabytes MB)" pauses 'grep, ms' 'tenure, ms' ratio 'peak, MB'
for sample in "${samples[@]}"; do
    repeat "$sample" >"$log"
    pattern='secs]'
    grep -qF "$pattern" "$sample" || pattern=Pause
    # This run also fills the page cache for both.
    pauses=$(command time -f %M -o "$scratch/kilobytes" "$tenure" analyze "$log" | awk 'NR == 1 { print $2 }')
    for ((round = 0; round < rounds; round++)); do
        echo "$(microseconds grep -c "$pattern" "$log") $(microseconds "$tenure" analyze "$log")"
    done >"$scratch/times"
    # shellcheck disable=SC2016 # awk's fields
    printf '%-30s %9d %9.1f %11.1f %6.2f %10d\n' "${sample##*/}" "$pauses" "$(median '$1 / 1000')" \
        "$(median '$2 / 1000')" "$(median '$2 / $1')" "$(($(cat "$scratch/kilobytes") / 1000))"
done
