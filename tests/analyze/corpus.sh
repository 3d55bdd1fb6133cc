#!/usr/bin/env bash
# Logs that other projects collected, against their expected.tsv. They are not in this repository.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
corpus=$2
[[ -f $corpus/expected.tsv ]] || skip "there is no $corpus/expected.tsv (see TENURE_GC_LOGS)"

while IFS=$'\t' read -r file collector pauses full total max _; do
    analyze 0 "$corpus/$file" --json
    same "$file $(figure "[.collector, (.pauses | .count, .full,
                           (.total_ms - $total, .max_ms - $max | fabs < 0.0015))] | join(\" \")")" \
        "$file $collector $pauses $full true true"
done < <(tail -n +2 "$corpus/expected.tsv")

while read -r finding file; do
    analyze 1 "$corpus/$file.log" --fail-if "$finding"
    has err "failed on $finding"
done <<'LIST'
heap-exhausted      legacy-parallel-full-storm
leak                legacy-parallel-dates-growth
low-throughput      legacy-parallel-jdk8-adaptive-tenuring
evacuation-failure  legacy-g1-to-space-exhausted
concurrent-too-late legacy-cms-promotion-failed
concurrent-too-late unified-zgc-generational-jdk25
concurrent-too-late unified-shenandoah-degenerated
humongous           unified-g1-jdk25-pid-tid
explicit-gc         legacy-serial-jdk8-tenuring
metaspace           unified-g1-crlf
starved-host        legacy-parallel-long-pause
LIST
