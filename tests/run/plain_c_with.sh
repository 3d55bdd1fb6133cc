#!/usr/bin/env bash
# plain_c_with.sh COMPILER LIBRARY: plain_c.sh, on the example as that compiler builds it.
source "$(dirname "$0")/check.sh"

for level in -O0 -O3; do
    expect 0 "$1" "$level" -I"$project/include" "$project/examples/plain_c.c" "$2" -pthread -o plain_c
    "$project/tests/run/plain_c.sh" "$PWD/plain_c"
done
