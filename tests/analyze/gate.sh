#!/usr/bin/env bash
# Damaged and incomplete logs under --fail-if, and `tenure compare`.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# pauses FIRST LAST MILLISECONDS
pauses() {
    seq "$1" "$2" | sed "s/.*/[&.000s][info][gc] GC(&) Pause Young (Normal) 80M->1&K(200M) $3.000ms/"
}

# A gate does not pass what it could not read, and says how to let it.
long='[9.000s][info][gc] GC(9) Pause Full (Allocation Failure) 190M->180M(200M) 5000.000ms'
for length in 26 40 70 82; do
    { pauses 1 8 5 && printf '%s' "${long:0:length}"; } >cut.log
    analyze 1 cut.log --fail-if 'max>1s'
    has err 'cut.log, line 9'
    has err --allow-incomplete
    analyze 0 cut.log --fail-if 'max>1s' --allow-incomplete
done
analyze 0 cut.log
analyze 0 cut.log --fail-if 'pauses<8,unreadable>1'
{ pauses 1 3 5 && pauses 7 9 5; } >gap.log
analyze 1 gap.log --fail-if leak
has err 'line 4: GC(4) to GC(6) are missing'
pauses 1 9 5 >whole.log
echo 'Dear diary' >notes.txt
analyze 1 whole.log notes.txt --fail-if 'max>1s'
analyze 1 "$logs/../cases/zgc-no-phases.log" --fail-if 'max>1s'
has err 'does not show its pauses'

# What copytruncate leaves, in any wrapping.
{ head -c 2000000 /dev/zero && echo "$long"; } >truncated.log
gzip -k truncated.log
xz -k truncated.log
for file in truncated.log{,.gz,.xz}; do
    analyze 1 "$file" --json --fail-if 'max>1s'
    same "$(figure '[.pauses.max_ms == 5000, .unreadable.count]')" '[true,0]'
done

# A damaged gzip file gives all that zcat does, and is reported.
pauses 1 5000 5 | gzip >sound.gz
for percent in 3 50 99; do
    head -c "$(($(wc -c <sound.gz) * percent / 100))" sound.gz >cut.gz
    analyze 1 cut.gz --json --fail-if 'max>1s'
    same "$(figure .pauses.count)" "$({ zcat cut.gz 2>/dev/null || true; } | grep -c 'ms$')"
done
{ head -c -8 sound.gz && printf 'crc!' && tail -c 4 sound.gz; } >checksum.gz
analyze 1 checksum.gz --fail-if 'max>1s'
has err 'checksum'
{ pauses 1 4 5 | gzip && pauses 5 9 5 | gzip; } >members.gz
analyze 0 members.gz --fail-if 'pauses<9,max>1s'

compare() { invoke compare "$@"; }
{ echo '[0.001s][info][gc] Using G1' && echo '[0.001s] Heap Max Capacity: 200M' && pauses 1 20 10; } >before.log
{ echo '[0.001s][info][gc] Using G1' && echo '[0.001s] Heap Max Capacity: 1G' && pauses 1 20 13; } >after.log
compare 0 before.log after.log --json -XX:MaxGCPauseMillis=12
same "$(figure '.changes[] | select(.figure == "p99") | [.before, .after, .change, .percent] == [10, 13, 3, 30]')" true
same "$(figure '[.findings, .before.pauses.count, .flags[].after]')" \
    '[{"new":["long-pause"],"gone":[],"kept":[]},20,"-XX:MaxHeapSize=1g"]'
compare 0 before.log after.log
has out '-XX:MaxHeapSize=200m -> -XX:MaxHeapSize=1g'
has out '+30.0%'
compare 0 before.log after.log --fail-if 'p99>+30%,max>+3ms,throughput<-1,p50<-1%,max>1s,+findings'
for condition in 'p99>+20%' 'max>=+3ms' 'throughput<-0.2' 'p99>12' +long-pause +findings; do
    compare 1 before.log after.log --fail-if "$condition" -XX:MaxGCPauseMillis=12
    has err "failed on $condition"
done
compare 0 before.log after.log --fail-if +long-pause -XX:MaxGCPauseMillis=5
compare 1 gap.log after.log --fail-if 'p99>+900%'
has err 'gap.log, line 4'
compare 1 before.log after.log --html after.log
has err 'would be overwritten'
compare 2 before.log
compare 2 before.log after.log --follow
analyze 2 before.log --fail-if 'p99>+20%'

# One run of several.
pods=$logs/../cases/pods-interleaved.log
analyze 0 "$pods" --json
same "$(figure '[.runs.list[] | [.pauses.count, .findings[].id]]')" '[[8,"leak"],[8]]'
analyze 1 "$pods" --run k2m8q --fail-if leak
analyze 0 "$pods" --run 2 --fail-if leak
analyze 1 "$pods" --run cart
has err 'fits both'
