#!/usr/bin/env bash
# trees.sh PROGRAM: the example works, logs, and obeys TENURE_OPTIONS.
source "$(dirname "$0")/check.sh"

expect 0 "$1"
has out '^built 100 trees, 13107100 nodes in all$'
has out '^\[GC pause'

TENURE_OPTIONS="-XX:+UseSerialGC -Xmx2m" expect 1 "$1"
has out '^\[Full GC \(Allocation Failure\)'
has err .
