# shellcheck shell=bash disable=SC2154,SC2034 # it shares variables with run.sh and suites.sh
# The programs that a suite can measure, each a function that prints its figures as a JSON object,
# and the alternating rounds in which they run.

declare -A use=([serial]=-XX:+UseSerialGC [parallel]=-XX:+UseParallelGC
    [cms]=-XX:+UseConcMarkSweepGC [g1]=-XX:+UseG1GC)
declare -A title=([serial]=Serial [parallel]=Parallel [cms]=CMS [g1]=G1)
# At size standard: see workloads.md.
declare -A live_mb=([trees]=128 [gcbench]=79 [cache]=207 [cache2]=211 [splay]=69 [queue]=200)
declare -A jdk_home=()

# table TITLE TARGET METRICS: the contests that follow are its rows. METRICS has a word for each
# column: a key for its ratio to the peer's, =key for the figure itself, or %key for that and its
# geometric mean.
table() { table_title=$1 table_target=$2 table_metrics=$3; }

# alternate RECORDER ROW NAME COMMAND [NAME COMMAND]...: each round runs every command once, and the
# order rotates, so that a change in the machine's speed falls on all alike. A command is split on
# spaces. A virtual machine may return free memory to its host, and then take seconds to get it
# back; the warm-up runs leave each side the kind of pages that it uses.
alternate() {
    local row=$2 sides=$((($# - 2) / 2)) pairs=("${@:3}") round turn side command run figures
    echo "$table_title: $row" >&2
    for ((round = 0; round < rounds; round++)); do
        for ((turn = 0; turn < sides; turn++)); do
            side=$(((round + turn) % sides))
            read -ra command <<<"${pairs[2 * side + 1]}"
            for ((run = 0; run <= warm_ups; run++)); do figures=$("${command[@]}"); done
            "$1" "$table_title" "${pairs[2 * side]}" "$side"
        done
    done
}

# record TABLE NAME SIDE: the run that `alternate` has just made.
record() {
    jq -nc --arg table "$1" --arg target "$table_target" --arg metrics "$table_metrics" \
        --arg row "$row" --arg name "$2" --argjson side "$3" --argjson round "$round" \
        --argjson figures "$figures" '$ARGS.named' >>"$out/results.jsonl"
}

# contest ROW NAME COMMAND [PEER COMMAND]...
contest() { alternate record "$@"; }

record_beside_peer() {
    local other
    (($3 == 0)) || record "$2 $1" "$2" 0
    for ((other = 1; $3 == 0 && other < sides; other++)); do record "${pairs[2 * other]} $1" "$2" 1; done
}

# contests_with_peer ROW PEER COMMAND [NAME COMMAND]...: a table for each name, and one run of the
# peer for them all.
contests_with_peer() { alternate record_beside_peer "$@"; }

# expected WORKLOAD COLUMN
expected() {
    awk -v name="$1" -v size="$size" -v column="$2" '$1 == name && $2 == size { print $column }' \
        "$here/expected.tsv"
}
heap_mb() { expected "$1" 3 | tr -d m; }

# with_peak COMMAND...: its JSON, with its peak resident memory.
with_peak() {
    /usr/bin/time -f %M -o "$scratch/peak" "$@" >"$scratch/output" || die "this failed: $*"
    tail -n 1 "$scratch/output" |
        jq -cs --argjson kb "$(<"$scratch/peak")" '(.[0] // {}) + {peak_mb: ($kb / 1024)}'
}

# checked WORKLOAD COMMAND...: a run with a wrong checksum has no figures worth having.
checked() {
    local figures
    figures=$(with_peak "${@:2}")
    [[ $figures == *"\"$(expected "$1" 4)\""* ]] || die "wrong checksum from: ${*:2}"
    jq -c --argjson heap "$(heap_mb "$1")" '.of_memory_limit = .peak_mb / (1.1 * $heap + 4)' \
        <<<"$figures"
}

# tenure WORKLOAD FLAG...
tenure() { checked "$1" "$build/tenure" run "$1" --size "$size" --json "${@:2}"; }

# need_jdk VERSION
need_jdk() {
    [[ -z ${jdk_home[$1]:-} ]] || return 0
    jdk_home[$1]=$("$here/../scripts/jdk.sh" "$1")
    mkdir "$scratch/classes$1"
    "${jdk_home[$1]}/bin/javac" -d "$scratch/classes$1" "$here"/java/*.java
}

# jdk VERSION WORKLOAD FLAG...
jdk() {
    local heap
    heap=$(heap_mb "$2")m
    checked "$2" "${jdk_home[$1]}/bin/java" "-Xms$heap" "-Xmx$heap" "${@:3}" \
        -cp "$scratch/classes$1" Main "$2" "$size"
}

# c_peer boehm|mimalloc WORKLOAD [HEAP_MB]
c_peer() { checked "$2" "$build/bench/$1" "$2" "$size" "${@:3}"; }

# with_live_data WORKLOAD COMMAND...: adds its peak memory less 16 MB, over the workload's live data.
with_live_data() {
    "${@:2}" | jq -c --argjson live "${live_mb[$1]}" '.of_live_data = ([.peak_mb - 16, 1] | max) / $live'
}

# footprint ARGUMENT...: see footprint.c.
footprint() { with_peak "$build/bench/footprint" "$@"; }

# pauses ARGUMENT...: see pauses.c.
pauses() { "$build/bench/pauses" "$@"; }

# of_kind KIND COMMAND...: the figures of one kind of pause, without its name before them.
of_kind() { "${@:2}" | jq -c --arg kind "$1_" 'with_entries(.key |= ltrimstr($kind))'; }

# floors ARGUMENT...: see floors.c.
floors() { with_peak "$build/bench/floors" "$@"; }

# started PROGRAM FLAG...
started() {
    hyperfine --shell=none --style=none --warmup 10 --runs 100 --export-json "$scratch/times" \
        "${build@Q}/bench/$*" 2>"$scratch/warnings" || die "$(<"$scratch/warnings")"
    with_peak "$build/bench/$1" "${@:2}" |
        jq -c --slurpfile times "$scratch/times" '.run_ms = 1000 * $times[0].results[0].median'
}

# from_log LOG_FLAG SED_SCRIPT JQ_FILTER COMMAND...: adds what the filter makes of the numbers that
# the script finds in the command's log.
from_log() {
    local figures
    rm -f "$scratch"/gc.log*
    figures=$("${@:4}" "$1$scratch/gc.log")
    sed -nE "$2" "$scratch/gc.log" |
        jq -cs -L "$here" --argjson figures "$figures" "include \"report\"; \$figures + ($3)"
}

# with_pauses GOAL_MS COMMAND...
with_pauses() {
    from_log -Xlog:gc:file= 's/.* Pause .* ([0-9.]+)ms$/\1/p' \
        "{percent_within_goal: (map(if . <= $1 then 100 else 0 end) | mean)}" "${@:2}"
}

with_full_pauses() {
    from_log -Xlog:gc:file= 's/.* Pause Full .* ([0-9.]+)ms$/\1/p' '{full_ms: median}' "$@"
}

with_rescans() {
    from_log -Xloggc: 's/.*\[Rescan \([a-z-]+\) .{0,2} ([0-9.]+) secs\].*/\1/p' \
        '{rescan_ms: (map(1000 * .) | median)}' "$@" -XX:+PrintGCDetails
}
