#!/usr/bin/env bash
# Every flag that advice can set is one that JDK 8, JDK 25 or Tenure takes without a warning, if the
# table says so; and the advice for each sample log starts a JVM, after the log's own flags.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
list_flags=$2
need_jdks
declare -A java=([8]=$java8 [25]=$java25)
declare -A selector=([serial]=Serial [parallel]=Parallel [cms]=ConcMarkSweep [g1]=G1 [shenandoah]=Shenandoah [zgc]=Z)

# takes RUNTIME FLAG...: leaves the output in ./started.
takes() {
    if [[ $1 == tenure ]]; then
        "$tenure" flags "${@:2}" >started 2>complaints && [[ ! -s complaints ]]
    else
        "${java[$1]}" "${@:2}" -version >started 2>complaints && ! grep -qi warning started complaints
    fi
}

check_table() {
    local runtime=$1 collector=$2 use=-XX:+Use${selector[$2]}GC all=() answer name usual typed
    [[ $runtime == tenure ]] ||
        "${java[$runtime]}" "$use" -XX:+Unlock{Diagnostic,Experimental}VMOptions -XX:+PrintFlagsFinal \
            -XX:ParallelGCThreads=2 -version >defaults 2>/dev/null
    while read -r _ answer name usual typed; do
        read -ra typed <<<"$typed"
        if [[ $answer == has ]]; then
            all+=("${typed[@]}")
            [[ $runtime == tenure || $usual == - ]] ||
                same "$name $(awk -v name="$name" '$2 == name { sub(/\.0+$/, "", $4); print $4 }' defaults)" "$name $usual"
        elif [[ $runtime != tenure && $collector == g1 ]]; then
            ! takes "$runtime" "$use" "${typed[@]}" || fail "JDK $runtime does have $name"
        fi
    done < <("$list_flags" "$runtime" | grep "^$collector ")
    ((${#all[@]} > 10)) || fail "no flags are listed for $collector"
    takes "$runtime" "$use" "${all[@]}" || fail "$runtime, $collector: $(cat started complaints)"
}

for collector in serial parallel cms g1; do
    check_table 8 "$collector"
    check_table tenure "$collector"
done
for collector in serial parallel g1 shenandoah zgc; do check_table 25 "$collector"; done

for log in "$logs"/*.log; do
    analyze 0 "$log" --json -XX:MaxGCPauseMillis=1
    collector=$(figure .collector)
    mapfile -t advice < <(figure '.advice.flags[]')
    [[ ${#advice[@]} -gt 0 && $collector != unknown ]] || continue
    mapfile -t own < <(figure '.runs.list[0].flags[] | select(test("Size=|Threads="))')
    [[ $log == */jdk25-* ]] && runtime=25 || runtime=8
    takes "$runtime" "-XX:+Use${selector[$collector]}GC" "${own[@]}" "${advice[@]}" ||
        fail "${log##*/}: ${own[*]} ${advice[*]}: $(cat started complaints)"
done
