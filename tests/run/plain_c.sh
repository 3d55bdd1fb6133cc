#!/usr/bin/env bash
# plain_c.sh PROGRAM: the example passes its own checks, over several collections by each collector.
source "$(dirname "$0")/check.sh"

for collector in Serial:serial Parallel:parallel ConcMarkSweep:cms G1:g1; do
    TENURE_OPTIONS=-XX:+Use${collector%:*}GC expect 0 "$1"
    has out "^ok: 96 lists .* with ([3-9]|[0-9]{2,}) collections by ${collector#*:}$"
done
