#!/usr/bin/env bash
# analyze.sh SUBJECT TENURE: from either log of a run, `tenure analyze` finds the pauses that the
# event listener heard.
source "$(dirname "$0")/common.sh"
tenure=$2
command -v jq >/dev/null || skip "install jq"

everything='-XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintHeapAtGC -XX:+PrintReferenceGC
    -XX:+PrintTenuringDistribution -XX:+PrintGCApplicationStoppedTime
    -XX:+PrintGCApplicationConcurrentTime'

# check COLLECTOR FLAGS
check() {
    rm -f ./*.log
    TENURE_OPTIONS="$2 -Xloggc:jdk8.log -Xlog:gc:brief.log -Xlog:all=trace:all.log:t,u,pid,l,tg" \
        "$subject" events >heard.json
    for log in jdk8.log brief.log all.log; do
        "$tenure" analyze --json "$log" >found.json
        # Unified logs round each pause to a microsecond.
        jq -e --arg collector "$1" --slurpfile heard heard.json '$heard[0] as $h |
            .collector == $collector and $h.count > 5 and $h.full > 0 and
            (.pauses | .count == $h.count and .full == $h.full and
                (.total_ms - $h.total_ms | fabs) <= 0.001 * $h.count and
                (.max_ms - $h.max_ms | fabs) <= 0.001)' found.json >/dev/null ||
            fail "$2: heard $(cat heard.json), but $log has $(jq -c '[.collector, .pauses]' found.json)"
    done
}

for detail in "" "$everything"; do
    check serial "-XX:+UseSerialGC $detail"
    check parallel "-XX:+UseParallelGC $detail"
    check cms "-XX:+UseConcMarkSweepGC $detail"
    check g1 "-XX:+UseG1GC $detail"
done
check cms "-XX:+UseConcMarkSweepGC -XX:+CMSScavengeBeforeRemark -XX:+PrintGCDetails"
