#!/usr/bin/env bash
# The logs in cases/, against their expected.tsv; and every report fits a screen.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
cases=$logs/../cases

while IFS=$'\x1F' read -r file pauses max has lacks phase says never_says _; do
    analyze 0 "$cases/$file" --json
    ids=$(figure '[.findings[].id]')
    [[ -z $pauses ]] || same "$file $(figure .pauses.count)" "$file $pauses"
    [[ -z $max ]] || same "$file $(figure ".pauses.max_ms == $max")" "$file true"
    [[ -z $has || $ids == *\"$has\"* ]] || fail "$file: no $has in $ids"
    [[ -z $lacks || $ids != *\"$lacks\"* ]] || fail "$file: $lacks in $ids"
    [[ -z $phase || $(figure '[.phases[].name]') == *\"$phase\"* ]] || fail "$file: no phase $phase"
    analyze 0 "$cases/$file"
    tr -s ' \n' ' ' <out >folded
    [[ -z $says ]] || grep -qP -- "$says" folded || fail "$file: no $says in $(cat out)"
    [[ -z $never_says ]] || ! grep -qP -- "$never_says" folded || fail "$file: $never_says in $(cat out)"
done < <(tail -n +2 "$cases/expected.tsv" | tr '\t' '\037')

for log in "$cases"/*.log "$logs"/*.log; do
    analyze 0 "$log" -XX:MaxGCPauseMillis=1
    (($(wc -l <out) <= 40)) || fail "the report on ${log##*/} has $(wc -l <out) lines"
done
