#!/usr/bin/env bash
# VisualVM's heap library finds in our dumps what the program put in the heap.
source "$(dirname "$0")/common.sh"
need_tool JDK25_HOME javac
library=/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
[[ -r $library ]] || skip "install the Debian package visualvm"

dump_all
"$JDK25_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -Xlint:all,-path -Werror -cp "$library" -d . \
    "$here/ReadDump.java"
"$JDK25_HOME/bin/java" -XX:TieredStopAtLevel=1 -cp "$library:." ReadDump ./*.hprof

# A dump adds Java's own objects, the names of threads, and the tails of `closure` and `string`.
added='^count (java\.|char\[|byte\[)'
for dump in *.hprof; do
    diff <(sort "${dump%.hprof}.walk") \
        <(grep '^count' "$dump.txt" | grep -E -v "$added" | sed 's/vector\[]/vector/' | sort) ||
        fail "$dump: the counts differ from the heap walk's"
done
for collector in "${collectors[@]}"; do
    grep -v '^count' "$collector.hprof.txt" | LC_ALL=C sort | diff "$here/visualvm.expected" - ||
        fail "$collector: the contents differ"
done
grep -q -x 'root node20 native stack' stack.hprof.txt || fail "no root on the C stack"
