#!/usr/bin/env bash
# example.sh COLLECTOR COMMAND...: examples/llvm gets its sums right while its objects move.
source "$(dirname "$0")/../run/check.sh"
collector=$1
program=("${@:2}")

# run HEIGHT ROUNDS FLAG...
run() {
    local height=$1 rounds=$2
    TENURE_OPTIONS="-XX:+Use${collector}GC -Xlog:gc:stderr ${*:3}" expect 0 "${program[@]}" "$height" "$rounds"
    # The heights in a full tree add up to this, and to 11 in each of the two that a round drops.
    local tree=$((2 ** (height + 1) - height - 2))
    local sum=$((tree + rounds * 22 + rounds * (rounds - 1) / 2))
    diff out <(printf "thread %d: $sum\n" 0 1 2 3 && echo "shared tree: $tree") || fail "wrong sums"
    has err 'Pause Young'
    lacks err '^tenure:'
}

run 12 8000 -Xms8m -Xmx8m -Xmn2m -XX:MaxTenuringThreshold=1
run 6 300 -XX:+VerifyEmbedding -XX:ScavengeALotInterval=100 -XX:FullGCALotInterval=5003
has err 'Pause Full'
[[ $collector == Serial || $collector == Parallel ]] || has err 'Initial Mark|Concurrent Start'
