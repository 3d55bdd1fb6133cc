#!/usr/bin/env bash
# --follow: a live log, through each kind of rotation.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# pause ID KIND_AND_CAUSE
pause() { echo "[${1}0.000s][info][gc] GC($1) Pause $2 80M->10M(200M) 5.000ms"; }

follow() {
    : >out
    "$tenure" analyze --follow "$@" >out 2>err &
    follower=$!
}
trap 'kill "${follower:-}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

await() {
    for _ in {1..1200}; do
        ! grep -qF -- "$1" out || return 0
        sleep 0.05
    done
    fail "no '$1' in: $(cat out err)"
}

# finish HEADING
finish() {
    kill -TERM "$follower"
    wait "$follower"
    has out "$1"
    same "$(grep '^Since' out | sort | uniq -d)" ''
    same "$(cat err)" ''
}

for target in logs/gc.log logs; do
    rm -rf logs && mkdir logs
    pause 1 'Full (System.gc())' >logs/gc.log
    follow "$target"
    await '(line 1): Explicit collections [explicit-gc]'

    mv logs/gc.log logs/gc.log.1
    pause 2 'Young (Normal)' >>logs/gc.log.1
    pause 3 'Young (Metadata GC Threshold)' >logs/gc.log
    await '[metaspace]'

    cp logs/gc.log logs/gc.log.2
    gzip logs/gc.log.1
    pause 4 'Full (CodeCache GC Threshold)' >logs/gc.log
    await '[code-cache]'
    finish 'G1: 4 pauses, 2 full'
done

pause 1 'Full (System.gc())' >gc.log.0.current
follow gc.log.0.current
await '[explicit-gc]'
mv gc.log.0.current gc.log.0
pause 2 'Young (Metadata GC Threshold)' >gc.log.1.current
await '[metaspace]'
finish '2 pauses, 1 full'

# A pipe is reported on while it is open, and ends the command when it closes.
mkfifo pipe
follow pipe --json
exec 3>pipe
pause 1 'Full (System.gc())' >&3
await '{"finding":{"id":"explicit-gc"'
pause 2 Young >&3
exec 3>&-
wait "$follower"
same "$(figure .pauses.count)" 2

# A condition that has come to stay ends it too.
analyze 1 --follow gc.log.0 --fail-if 'full>0'
has err 'failed on full>0'
