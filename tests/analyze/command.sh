#!/usr/bin/env bash
# The command line: kinds of input, ranges, limits, forms of output and exit statuses.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

cat >gc.log <<'LOG'
2025-03-01T14:00:10.000+0100: 10.000: [GC (Allocation Failure) [PSYoungGen: 6000K->800K(9000K)] 6000K->4896K(29000K), 0.0100000 secs]
2025-03-01T14:01:10.000+0100: 70.000: [GC (=Odd, "cause") [PSYoungGen: 8000K->900K(9000K)] 12096K->5000K(29000K), 0.0200000 secs]
2025-03-01T14:02:10.000+0100: 130.000: [Full GC (System.gc()) 9000K->3000K(29000K), 0.3000000 secs]
LOG

# The same figures in every form.
analyze 0 gc.log --json --csv events.csv
same "$(figure '[.collector, (.pauses | .count, .full, .total_ms, .max_ms), .findings[].id] | join(" ")')" \
    'parallel 3 1 330 300 explicit-gc'
same "$(cut -d, -f1-10 events.csv | sed -n 4p)" \
    '1,gc.log,3,130.000000,2025-03-01T14:02:10.000+01:00,pause,full,System.gc(),300.000000,'
has events.csv "\"'=Odd, \"\"cause\"\"\""
analyze 0 gc.log --explain
has out '5200K left the young generation - 1104K left the heap = 4096K promoted'
has out 'Parallel: 3 pauses, 1 full'
has out '330.000'
analyze 0 gc.log --csv -
cmp out events.csv

# Rotated files in any order, and in any wrapping, are one run.
cp -r "$logs/rotation" .
cat rotation/gc.log.{2,0.current,1} >joined.log
mkdir packed
for file in rotation/*; do gzip -c "$file" >"packed/${file##*/}.gz"; done
tar -czf packed.tgz packed
analyze 0 rotation --json
whole=$(figure '[.pauses.by_kind, .seconds, .allocation, .runs.count]')
same "$(figure .runs.count)" 1
same "$(figure .pauses.count)" "$(grep -c 'secs] \[Times' joined.log)"
for input in 'rotation/gc.log.2 rotation/gc.log.0.current rotation/gc.log.1' \
    'rotation rotation/gc.log.1' joined.log packed packed.tgz -; do
    # shellcheck disable=SC2086 # some are several paths
    analyze 0 $input --json <packed.tgz
    same "$(figure '[.pauses.by_kind, .seconds, .allocation, .runs.count]')" "$whole"
done

# A unified log can rotate between any two lines, even in a pause.
mkdir unified
split --lines 37 "$logs/jdk25-g1-gc-star.log" unified/
analyze 0 "$logs/jdk25-g1-gc-star.log" --json
whole=$(figure '[.pauses.by_kind, .seconds, .runs.count, .unreadable]')
mapfile -t backwards < <(printf '%s\n' unified/* | sort -r)
analyze 0 "${backwards[@]}" --json
same "$(figure '[.pauses.by_kind, .seconds, .runs.count, .unreadable]')" "$whole"

# Ranges.
for range in '--from 60 --to 2m' '--from=2025-03-01T14:01 --to=2025-03-01T13:02:09.5Z'; do
    # shellcheck disable=SC2086
    analyze 0 gc.log --json $range
    same "$(figure .pauses.total_ms)" 20
done
analyze 1 gc.log --from 1h
has err 'the log runs from 10.000 s to 130.000 s'
analyze 1 "$logs/g1-printgc.log" --to 5
has err 'need a log with time stamps'

# Limits.
analyze 0 gc.log --fail-if 'max>300ms, p50>0.02s,full>1,throughput<99%,leak,unreadable>0'
for condition in 'max>=300' 'p99>0.2s' 'full>0' 'throughput<99.9' 'window-throughput<99.6' \
    'findings>0' explicit-gc finding=explicit-gc; do
    analyze 1 gc.log --json --fail-if "$condition"
    has err "failed on $condition"
    same "$(figure .pauses.count)" 3
done
analyze 1 "$logs/g1-printgc.log" --fail-if 'throughput<1'
has err 'cannot check'
analyze 1 -XX:MaxGCPauseMillis=100 gc.log -Xmx1g --fail-if long-pause
has err '-Xmx1g has no effect'

# Bad usage.
for arguments in --nonsense --html '--from soon' '--from 2025-02-30' '--from 9 --to 5' \
    '--fail-if p99' '--fail-if p42>1' '--fail-if p99>fast' '--fail-if full>1s' '--csv - --json'; do
    # shellcheck disable=SC2086
    analyze 2 gc.log $arguments
done
analyze 2 </dev/null
: | analyze 2
analyze 0 < <(cat gc.log)

# Bad input names its cause.
echo 'Dear diary' >notes.txt
echo '<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="1">' >j9.xml
: >empty.log
for case in 'notes.txt:holds no GC log' 'j9.xml:OpenJ9' 'empty.log:it is empty' \
    'missing.log:No such file'; do
    analyze 1 "${case%%:*}"
    has err "${case#*:}"
done
analyze 0 gc.log notes.txt
has err 'notes.txt holds no GC log'
for _ in {1..99}; do cat "$logs/g1-details.log"; done | gzip -1 >long.gz
head -c "$(($(wc -c <long.gz) / 2))" long.gz >cut.gz
analyze 1 cut.gz --fail-if 'unreadable>0'
has err 'damaged or missing'

# Nothing is lost, and text stays text.
cp gc.log before.log
analyze 1 gc.log --html ./gc.log
cmp gc.log before.log
analyze 1 gc.log --csv /dev/full
has err 'cannot write /dev/full'
printf '[GC (\033c\377) 9K->1K(20K), 0.5 secs]\n' >$'odd\033c.log'
analyze 0 $'odd\033c.log' gc.log --explain
lacks out $'\033'
has out 'caused by ?c?'
