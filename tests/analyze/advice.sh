#!/usr/bin/env bash
# Advice works: each cause is provoked on a real JVM or on Tenure, the report's own flags are added,
# and the finding is gone.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
need_jdks
"${java8%java}javac" -d . "$logs/../Trouble.java"

# provoke RUNTIME STEPS FLAG...: leaves the log, with any error, in ./gc.log.
# shellcheck disable=SC2086 # the steps are several words
provoke() {
    case $1 in
    8) "$java8" -Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintTenuringDistribution "${@:3}" Trouble $2 ;;
    25) "$java25" '-Xlog:gc*:gc.log::filecount=0' "${@:3}" Trouble $2 ;;
    tenure) "$tenure" run $2 -Xloggc:gc.log -XX:+PrintGCDetails "${@:3}" ;;
    esac >program.out 2>&1
}

# prove FINDING ADVISED RUNTIME STEPS FLAG...: ADVISED is a part of the flags that must be advised.
prove() {
    local finding=$1 advised=$2 advice
    provoke "${@:3}" || true
    grep OutOfMemoryError program.out >>gc.log || true
    analyze 0 gc.log --json
    [[ $(figure '[.findings[].id]') == *\"$finding\"* ]] || fail "no $finding in: $(cat out)"
    mapfile -t advice < <(figure '.advice.flags[]')
    [[ ${advice[*]} == *"$advised"* ]] || fail "no $advised in: ${advice[*]}"
    provoke "${@:3}" "${advice[@]}" || fail "${advice[*]} gave: $(cat program.out)"
    analyze 0 gc.log --fail-if "$finding"
    echo "$finding on $3 is gone with ${advice[*]}"
}

prove heap-exhausted -Xmx 25 'keep 40' -XX:+UseParallelGC -Xmx32m
prove full-collections -Xms 8 'keep 100' -XX:+UseSerialGC -Xms4m -Xmx1g
prove full-collections -Xmn 8 'keep 20 drop 1500' -XX:+UseParallelGC -Xms128m -Xmx128m -Xmn120m
prove full-collections +G1PeriodicGCInvokesConcurrent 25 'idle 1000' -XX:+UseG1GC -Xmx64m \
    -XX:G1PeriodicGCInterval=100 -XX:-G1PeriodicGCInvokesConcurrent
prove metaspace :MetaspaceSize 8 'classes 30' -XX:+UseParallelGC -Xmx512m -Xms512m
prove metaspace MaxMetaspaceSize 25 'classes 20' -XX:+UseG1GC -Xmx256m -XX:MaxMetaspaceSize=10m
prove code-cache ReservedCodeCacheSize 25 'drop 1' -XX:+UseSerialGC -Xmx64m -Xcomp \
    -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=3m
prove explicit-gc MaxDirectMemorySize 8 'buffers 20' -XX:+UseSerialGC -XX:MaxDirectMemorySize=8m
prove humongous G1HeapRegionSize 25 'arrays 2000' -XX:+UseG1GC -Xms256m -Xmx256m
# The advised heap holds all that this allocates: on a busy machine, a JVM's marker can fall behind
# in a heap of any size.
prove evacuation-failure -Xmx 25 'keep 26 cache 80' -XX:+UseG1GC -Xms64m -Xmx64m
prove premature-promotion -Xmn 8 'linger 400' -XX:+UseSerialGC -Xms64m -Xmx64m -Xmn10m
prove futile-cycles CMSInitiatingOccupancyFraction 8 'keep 40 idle 2500' -XX:+UseConcMarkSweepGC \
    -Xms200m -Xmx200m -Xmn8m -XX:CMSInitiatingOccupancyFraction=10 -XX:CMSWaitDuration=20 \
    -XX:+UseCMSInitiatingOccupancyOnly -XX:-CMSPrecleaningEnabled
prove heap-over-memory -Xmx 25 'drop 100' -XX:+UseSerialGC -Xms16m \
    "-Xmx$(awk '/MemTotal/ { print int($2 / 1024) + 1024 }' /proc/meminfo)m"
prove full-collections -Xm tenure 'cache --size small' -XX:+UseSerialGC -Xms40m -Xmx40m -Xmn38m
