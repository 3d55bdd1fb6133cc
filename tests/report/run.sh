#!/usr/bin/env bash
# run.sh SUBJECT TENURE: the logs and dumps of `tenure run`, as an operator would ask for them.
source "$(dirname "$0")/common.sh"
tenure=$2

# Rotated files of both formats hold every pause that one unrotated file holds.
"$tenure" run gcbench --size small -XX:+UseSerialGC -Xmn1m -XX:+PrintGCDetails -Xloggc:old.log \
    -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=100 -Xlog:gc:whole.log \
    '-Xlog:gc:new.log::filecount=100,filesize=4k' >/dev/null
pauses=$(grep -c Pause whole.log)
[[ -e old.log.0 && -e new.log.00 ]] || fail "no rotation: $(echo ./*)"
[[ $(cat old.log.* | grep -c '\[Times:') == "$pauses" ]] || fail "-Xloggc lost a pause"
[[ $(cat new.log* | grep -c Pause) == "$pauses" ]] || fail "-Xlog lost a pause"

# Each stop is logged as the time before it, the pause, and the time it took; the dump comes last.
echo 'alloc a 1M 20' >leak.heap
status=0
"$tenure" run leak.heap -XX:+UseSerialGC -Xms8m -Xmx8m -verbose:gc \
    -XX:+PrintGCApplicationConcurrentTime -XX:+PrintGCApplicationStoppedTime \
    -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=leak.hprof -XX:+ExitOnOutOfMemoryError \
    >said || status=$?
[[ $status == 3 && -s leak.hprof ]] || fail "status $status: $(cat said)"
order='^(Application (\[GC |\[Full )*Total )+Application Dumping Heap Total Terminating $'
[[ $(cut -d ' ' -f 1 said | tr '\n' ' ') =~ $order ]] || fail "$(cat said)"
