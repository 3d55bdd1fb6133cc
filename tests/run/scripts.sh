#!/usr/bin/env bash
# scripts.sh TENURE: how .heap scripts are read, and what their commands do.
source "$(dirname "$0")/check.sh"

tenure=$1
flags='flags -XX:+UseSerialGC -Xms20m -Xmx20m -Xmn10m -XX:+PrintGCDetails'

# replay STATUS TEXT FLAG...: the text may have backslash escapes.
replay() {
    printf '%b' "$2" >test.heap
    expect "$1" "$tenure" run test.heap "${@:3}"
}

# refused TEXT PATTERN: nothing runs, even if earlier lines are right.
refused() {
    replay 2 "$1"
    has err "^tenure run: test.heap$2"
    lacks out .
}

# Each array has a header of 16 bytes, and nothing else is in the heap.
kept_1024k='\[Tenured: 0K->1024K'
for newline in '\n' '\r\n' '\r' ' \t\n\n' ' # \xc3\xa9\n'; do
    replay 0 "$flags${newline}alloc a 1008 1K${newline}garbage 1k 3${newline}gc"
    has out "$kept_1024k"
done
replay 0 "\xef\xbb\xbf$flags\n\talloc  a\t1048560\ngc\n"
has out "$kept_1024k"
replay 0 "$flags\nalloc a 2M\nalloc b 1M\nalloc a 1M\ndrop b\nalloc none 1M 0\ngc\n"
has out "$kept_1024k"

# The earlier group of a name lives until the new one is complete.
replay 1 "$flags\nalloc a 6M\nalloc b 6M\nalloc a 6M\n"
has out '^OutOfMemoryError'
has err '^tenure run: test.heap:4: OutOfMemoryError'
replay 1 "$flags\nalloc many 1K 16G\n"
has out '^OutOfMemoryError'

replay 0 "$flags\ngc\n" -XX:+UseParallelGC
has out PSYoungGen
replay 0 "$flags\ngc\n" -Xmn5m
has out 'def new generation   total 4608K'
replay 0 'gc\n' -verbose:gc
has out 'Full GC \(System.gc\(\)\)'

refused '' ': the script has no commands'
refused "$flags\ngc\n\nfree a\n" ":4: 'free' is not a command"
refused "$flags\r\ngc\r\n\r\nalloc a\r\n" ':4: alloc takes NAME SIZE'
refused 'gc now' ':1: gc takes nothing'
refused 'garbage 1M' ':1: garbage takes SIZE COUNT'
refused 'alloc a 1 2 3 4 5' ':1: alloc takes'
refused 'alloc a 1\ndrop a\ndrop a' ":3: there is nothing called 'a'"
refused "gc\n$flags" ':2: flags must be the first'
refused 'flags -XX:+NoSuchFlag\ngc' ':1: .*NoSuchFlag'
for number in -1 1.5M 1MB M 0x10 1,000; do
    refused "alloc a $number" ":1: the size '$number' is not a whole number"
done
refused 'alloc a 17G' ':1: .* limit of 16G'
refused 'garbage 1 18446744073709551617' ':1: the count .* limit'
refused '\xff\xfeg\0c\0' ':1: .*UTF-8'
refused '\e[2J' ":1: '\?\[2J' is not"
refused "gc\n#$(printf '%70000s' '')" ':2: the line is longer than 65536'

expect 1 "$tenure" run absent.heap
has err 'absent.heap: No such file'
mkdir folder.heap
expect 1 "$tenure" run folder.heap
has err 'folder.heap: Is a directory'
