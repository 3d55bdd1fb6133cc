#!/usr/bin/env bash
# jstat.sh SUBJECT VERSION: the jstat of that JDK shows what tn_get_stats() says.
source "$(dirname "$0")/common.sh"
variable=JDK${2}_HOME
need_tool "$variable" jstat
bin=${!variable}/bin

# expect OPTION COLUMN=VALUE...
expect() {
    "$bin/jstat" -J-XX:TieredStopAtLevel=1 -J-Duser.language=en "$1" -t "$pid" >table 2>&1
    sed 's/No GC/No_GC/' table |
        awk 'NR == 1 { split($0, name) } NR == 2 { for (i in name) print name[i] "=" $i }' >cells
    [[ $(wc -l <table) == 2 ]] || fail "$collector $1: $(cat table)"
    for cell in "${@:2}" 'Timestamp=[0-9].*'; do
        grep -q -x "$cell" cells || fail "$collector $1: no $cell in $(cat table)"
    done
}

for collector in "${collectors[@]}"; do
    rm -f input output
    mkfifo input output
    TENURE_OPTIONS="-XX:+Use${collector}GC -XX:+UsePerfData" "$subject" counters <input >output &
    pid=$!
    exec 3>input 4<output
    read -r young full old_used old_capacity <&4

    percent=$(awk "BEGIN { printf \"%d\", 100 * $old_used / $old_capacity }")
    expect -gc "YGC=$young" "FGC=$full" "OU=${old_used%.*}\.[0-9]" "OC=$old_capacity" 'EC=[1-9].*'
    expect -gcutil "YGC=$young" "O=$percent\.[0-9]*"
    expect -gccause 'LGCC=System.gc()' GCC=No_GC
    if [[ $collector == Serial ]]; then
        ! "$bin/jcmd" "$pid" VM.version >said 2>&1 || fail "jcmd attached"
        grep -q 'does not support the attach mechanism' said || fail "$(cat said)"
    fi

    exec 3>&- 4<&-
    wait "$pid" || fail "$collector: the program ended with status $?"
    ! compgen -G "/tmp/hsperfdata_*/$pid" || fail "$collector: the counter file is still there"
done
