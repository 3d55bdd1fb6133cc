#!/usr/bin/env bash
# scenario.sh TENURE NAME.heap: the script causes the pauses that it caused on HotSpot.
source "$(dirname "$0")/check.sh"

expected=${2%.heap}.json
status=0
! grep -q '"out_of_memory": true' "$expected" || status=1
expect "$status" "$1" run "$2" -XX:-FollowLiveData
"$project/tests/run/check.py" "$expected" out || fail "the log is not HotSpot's"
