#!/bin/sh
# Usage: command_test.sh TENURE
set -u
tenure=$1
unset TENURE_OPTIONS

# expect STATUS PATTERN ARGUMENTS...
expect() {
    status=$1 pattern=$2
    shift 2
    output=$("$tenure" flags "$@" 2>&1)
    if [ $? -ne "$status" ] || ! printf '%s\n' "$output" | grep -Eq -e "$pattern"; then
        printf '%s\nflags %s: expected status %s and %s\n' "$output" "$*" "$status" "$pattern"
        exit 1
    fi
}

expect 0 '^Usage: tenure flags' --help
expect 0 '^MaxHeapSize +64M  given$' -Xmx64m
expect 0 '^MaxHeapSize +64M  given, then changed: rounded$' '-Xms8m -Xmx63m'
expect 0 '^UseG1GC +true  derived: no collector is named$'
expect 0 '^SurvivorRatio +8  default$'
expect 0 '^CMSTriggerRatio +80  default \(no effect\)$' --all
expect 0 '^tenure: warning: UseNUMA has no effect' -XX:+UseNUMA
expect 0 '^HeapDumpPath +a\?\[2J ' "$(printf '%s\033[2J' -XX:HeapDumpPath=a)"
expect 2 'did you mean -XX:\+UseG1GC' -XX:+UseG1Gc
expect 2 'loud' -Xlog:gc=loud
expect 0 'warning: -server has no effect' -server
expect 2 'use -XX:\+UseG1GC' java -XX:+UseZGC
expect 2 'unknown flag stray' -Xmx64m stray

expect 0 '"MaxHeapSize":67108864,.*"MaxMetaspaceSize":18446744073709547520,' -Xmx64m --json
expect 0 '"HeapDumpPath":"/a \\"b"' --json '-XX:HeapDumpPath=/a "b'
expect 0 '"origins":\{"UseG1GC":"derived","UseSerialGC":"default"' --json

ignored='"ignored":\["-server","-cp","lib","-XX:\+TieredCompilation","Main","-Xmx1g"\]'
expect 0 "\"MaxHeapSize\":67108864,.*$ignored" --json \
    java -server -cp lib -Xmx64m -XX:+TieredCompilation Main -Xmx1g
expect 0 "\"MaxHeapSize\":33554432,.*$ignored" --json \
    '/usr/bin/java -server -cp "lib" -Xmx64m -XX:+TieredCompilation Main -Xmx1g' -Xmx32m
expect 0 '^  app.jar$' 'java -jar app.jar'
expect 2 'conflicting collectors' java -XX:+UseG1GC -XX:+UseSerialGC

header='CommandLine flags: -XX:CICompilerCount=2 -XX:G1NewSizePercent=9'
expect 0 '"G1NewSizePercent":9,.*"ignored":\["-XX:CICompilerCount=2"\]' --json \
    "$(printf '\357\273\277%s -XX:+UnlockExperimentalVMOptions \r' "$header")"
expect 0 '^UseSerialGC +true  given' CommandLine flags: -XX:+UseSerialGC
