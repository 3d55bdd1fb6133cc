#!/usr/bin/env bash
# tenuring.sh PROGRAM: the example shows the log that the experiment has on HotSpot.
source "$(dirname "$0")/check.sh"

expect 0 "$1"
"$project/tests/run/check.py" "$project/tests/run/scenarios/serial-threshold-1.json" out
has out '^- age   1:     896768 bytes,     896768 total$'
has out '^: 6079K->875K\(9216K\), .* 6079K->4971K\(19456K\)'
has out '^- age   1:        584 bytes,        584 total$'
has out '^: 5056K->0K\(9216K\), .* 9152K->4968K\(19456K\)'
has out 'def new generation   total 9216K, used 4316K'

expect 0 "$1" -XX:MaxTenuringThreshold=15
has out 'new threshold 1 \(max 15\)'
has out '^: 5056K->0K'

expect 0 "$1" -XX:MaxTenuringThreshold=15 -XX:TargetSurvivorRatio=90
has out '^- age   2: '
