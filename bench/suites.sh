# shellcheck shell=bash disable=SC2154,SC2034 # the settings are those of run.sh and measure.sh
# What is compared with what, and the target for each.

workload_metrics="seconds max_stall_ms peak_mb"

# megabytes N: N at size standard, and a tenth of it at size small.
megabytes() { if [[ $size == small ]]; then echo $(($1 / 10)); else echo "$1"; fi; }

suite_default() {
    local c w entrants
    table "with only a ceiling" "time at most 0.45 of Boehm's for G1, 0.5 for Parallel and 0.6 for \
the others; memory at most 2.2 for G1 with no workload over 3, and 2.6 for the others" \
        "seconds max_stall_ms peak_mb %of_live_data"
    for w in "${workloads[@]}"; do
        entrants=()
        for c in "${collectors[@]}"; do entrants+=("${title[$c]}" "with_live_data $w tenure $w ${use[$c]} -Xmx6g"); done
        contests_with_peer "$w" Boehm "with_live_data $w c_peer boehm $w 0" "${entrants[@]}"
    done
}

suite_footprint() {
    local c run
    table "A garbage loop" "under 16 MB, and time at most 1" "seconds =peak_mb"
    for c in "${collectors[@]}"; do
        run="footprint garbage $(megabytes 8000) ${use[$c]}"
        contest "${title[$c]}" "no flags" "$run" "HotSpot's sizing" "$run -XX:-FollowLiveData"
    done
    table "240 MB built and dropped" "under 64 MB within 3 s" "=seconds =peak_mb =final_mb"
    for c in "${collectors[@]}"; do contest "${title[$c]}" "no flags" "footprint drop $(megabytes 240) ${use[$c]}"; done
}

suite_hotspot() {
    local c w version memory_target="memory within the limit of 1.1 times -Xmx, plus 4 MB"
    for c in "${collectors[@]}"; do
        version=25
        [[ $c != cms ]] || version=8
        need_jdk $version
        table "${title[$c]}" "time at most 0.85 in the mean, and no workload slower; $memory_target" \
            "$workload_metrics =of_memory_limit"
        for w in "${workloads[@]}"; do
            contest "$w" Tenure "tenure $w ${use[$c]}" "JDK $version" "jdk $version $w ${use[$c]}"
        done
    done
}

suite_allocators() {
    local w
    table "G1 and C's allocators" "time at most 0.6 of Boehm's in the mean" "$workload_metrics"
    for w in "${workloads[@]}"; do
        contest "$w" Tenure "tenure $w ${use[g1]}" Boehm "c_peer boehm $w" mimalloc "c_peer mimalloc $w"
    done
}

suite_goal() {
    local run="cache ${use[g1]}" ms goal
    need_jdk 25
    table "G1 with a pause goal" \
        "90% of pauses within 10 ms and 95% within 20, at most 1.2 times the time without a goal" \
        "seconds max_stall_ms =percent_within_goal"
    for ms in 10 20; do
        goal=-XX:MaxGCPauseMillis=$ms
        contest "cache, $ms ms" "with the goal" "with_pauses $ms tenure $run $goal" \
            "no goal" "with_pauses $ms tenure $run" \
            "JDK 25 with the goal" "with_pauses $ms jdk 25 $run $goal"
    done
}

suite_full() {
    local run="cache ${use[serial]}"
    need_jdk 25
    table "Serial's full collection" "at most 0.5" full_ms
    contest cache Tenure "with_full_pauses tenure $run" "JDK 25" "with_full_pauses jdk 25 $run"
}

suite_workers() {
    local live mode c run
    live=$(megabytes 100)
    local -A metric=([copy]=young_ms [compact]=full_ms) doing=([copy]=Copying [compact]=Compacting)
    for mode in copy compact; do
        table "${doing[$mode]} $live MB" "at most 0.71, which is 1.4 times as fast" "${metric[$mode]}"
        for c in "${collectors[@]}"; do
            [[ $c != serial ]] || continue
            run="pauses $mode $live ${use[$c]} -Xms$((8 * live))m -Xmx$((8 * live))m -Xmn$((3 * live))m"
            contest "${title[$c]}" "2 workers" "$run -XX:ParallelGCThreads=2" \
                "1 worker" "$run -XX:ParallelGCThreads=1"
        done
    done
}

suite_conservative() {
    local c w warm_ups=0 # both sides use the same pages, so each run warms up the next
    for c in "${collectors[@]}"; do
        table "Roots on ${title[$c]}" "time at most 1.1" "seconds max_stall_ms"
        for w in "${workloads[@]}"; do
            contest "$w" conservative "tenure $w ${use[$c]} --roots conservative" \
                frames "tenure $w ${use[$c]}"
        done
    done
}

suite_startup() {
    local c heap warm_ups=0 # hyperfine has its own
    table "Start-up" "time at most 3, and under 8 MB" "run_ms =peak_mb"
    for c in "${collectors[@]}"; do
        for heap in -Xmx1g -Xmx30g; do
            contest "${title[$c]}, $heap" "a heap and an object" "started startup ${use[$c]} $heap" \
                "an empty program" "started empty"
        done
    done
}

# churn_scaled LIVE_MB FLAG...
churn_scaled() { pauses churn "$1" "$1" $((4 * $1)) "-Xms$((3 * $1))m" "-Xmx$((3 * $1))m" "${@:2}"; }

# scaling_contest TITLE FLAG...
scaling_contest() {
    local live
    live=$(megabytes 50)
    contest "$1" "$((10 * live)) MB" "churn_scaled $((10 * live)) ${*:2}" \
        "$live MB" "churn_scaled $live ${*:2}"
}

suite_scaling() {
    local c
    table "Ten times the live data, heap and work" "at most 12" collector_ms
    for c in "${collectors[@]}"; do
        scaling_contest "${title[$c]}" "${use[$c]}"
        # With no thread to take page faults ahead of them, Serial's pauses also time the kernel.
        [[ $c != serial ]] || scaling_contest "Serial, AlwaysPreTouch" "${use[$c]}" -XX:+AlwaysPreTouch
    done
}

# churn_beside LIVE_MB: the same churn and young generation, whatever else is live.
churn_beside() {
    local heap=$((2 * $1 + $(megabytes 400)))m
    pauses remark "$1" "$(megabytes 20)" "$(megabytes 300)" "${use[g1]}" "-Xms$heap" "-Xmx$heap" \
        "-Xmn$(megabytes 60)m"
}

suite_old_data() {
    local live
    live=$(megabytes 80)
    table "Ten times the live old data" "young pauses at most 1.5, and remark no longer" \
        "young_ms remark_ms"
    contest G1 "$((10 * live)) MB" "churn_beside $((10 * live))" "$live MB" "churn_beside $live"
}

suite_rescan() {
    local run="with_rescans tenure cache ${use[cms]}"
    table "CMS's rescan" "under 1" "rescan_ms seconds"
    contest cache CMSScavengeBeforeRemark "$run -XX:+CMSScavengeBeforeRemark" default "$run"
}

# copying LIVE_MB FLAG..., and so on: each in a heap that fits it.
copying() { pauses copy "$1" "-Xms$((8 * $1))m" "-Xmx$((8 * $1))m" "-Xmn$((3 * $1))m" "${@:2}"; }
compacting() { pauses compact "$1" "-Xms$((3 * $1))m" "-Xmx$((3 * $1))m" "-Xmn$(($1 / 2))m" "${@:2}"; }
cycling() { pauses remark "$1" "$1" "$1" "-Xms$((5 * $1))m" "-Xmx$((5 * $1))m" "-Xmn$(($1 / 2))m" "${@:2}"; }

# each_kind_of_pause NAME FLAG: a row for each.
each_kind_of_pause() {
    local c kind young full cycle
    young=$(megabytes 100) full=$(megabytes 1024) cycle=$(megabytes 100)
    local -A kinds=([parallel]="" [cms]="initial_mark remark" [g1]="mixed remark cleanup")
    for c in "${collectors[@]}"; do
        [[ $c != serial ]] || continue
        contest "${title[$c]}, young, $young MB" "$1" "of_kind young copying $young ${use[$c]} $2"
        contest "${title[$c]}, full, $full MB" "$1" "of_kind full compacting $full ${use[$c]} $2"
        for kind in ${kinds[$c]}; do
            contest "${title[$c]}, ${kind/_/ }" "$1" "of_kind $kind cycling $cycle ${use[$c]} $2"
        done
    done
}

locks_taken() {
    { copying "$(megabytes 100)" "$@" && floors blocking 100000 "$@"; } | jq -cs add
}

suite_cores() {
    local c warm_ups=0 # no two sides are compared
    table "Serial shares" "under 2% of a young pause, and 5% of a full one" "=ms =serial_percent"
    each_kind_of_pause "2 workers" -XX:ParallelGCThreads=2
    table "Balance" "none; 1 is even" "=serial_ms =work_ms =balance"
    each_kind_of_pause "16 workers" -XX:ParallelGCThreads=16
    table "Acquisitions of the busiest lock" "none for a blocking call" \
        "=locks_per_mb_allocated =locks_per_mb_copied =locks_per_call"
    for c in "${collectors[@]}"; do
        contest "${title[$c]}" "16 workers" "locks_taken ${use[$c]} -XX:ParallelGCThreads=16"
    done
}

# floor_table TITLE TARGET MODE AMOUNT FLAG...
floor_table() {
    local c
    local -A no_cycles=([g1]=-XX:InitiatingHeapOccupancyPercent=100
        [cms]="-XX:CMSInitiatingOccupancyFraction=100 -XX:+UseCMSInitiatingOccupancyOnly")
    table "$1" "$2" "=ms =peak_mb"
    for c in "${collectors[@]}"; do
        contest "${title[$c]}" Tenure "floors ${*:3} ${use[$c]} ${no_cycles[$c]:-}"
    done
}

suite_floors() {
    local c warm_ups=0 heap=(-Xms20g -Xmx20g -Xmn64m -XX:-UseTransparentHugePages)
    floor_table "An empty young pause with old pins" "under 0.5 ms" pins "$(megabytes 1000000)" "${heap[@]}"
    floor_table "An empty young pause with old data" "under 0.5 ms" old "$(megabytes 16384)" "${heap[@]}"
    floor_table "Stopping while a thread allocates" "under 10 ms" stop "$(megabytes 1024)" "${heap[@]}"
    table "A full collection of one object" "about 1" ms
    for c in "${collectors[@]}"; do
        contest "${title[$c]}" "6 GB" "floors full 1000 ${use[$c]} -Xms6g -Xmx6g" \
            "16 MB" "floors full 1000 ${use[$c]} -Xms16m -Xmx16m"
    done
    table "A young pause after filling an old array with one object" "about 10" ms
    for c in "${collectors[@]}"; do
        contest "${title[$c]}" "ten times as long" "floors fill $(megabytes 30000000) ${use[$c]} -Xms1g -Xmx1g" \
            "an array" "floors fill $(megabytes 3000000) ${use[$c]} -Xms1g -Xmx1g"
    done
}
