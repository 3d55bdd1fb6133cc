#!/usr/bin/env bash
# JDK 8's jhat parses our dumps and resolves every reference.
source "$(dirname "$0")/common.sh"
need_tool JDK8_HOME jhat

dump_all
for dump in *.hprof; do
    "$JDK8_HOME/bin/jhat" -J-XX:TieredStopAtLevel=1 -debug 2 "$dump" >said 2>&1 || fail "$(cat said)"
    grep -q 'Snapshot resolved' said || fail "$dump: $(cat said)"
    ! grep -E -i 'warning|exception|failed' said || fail "$dump: jhat complains"
done
