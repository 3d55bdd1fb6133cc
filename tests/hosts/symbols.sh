#!/usr/bin/env bash
# symbols.sh SHARED STATIC: the exports are those of symbols.txt, which may only ever grow.
source "$(dirname "$0")/../run/check.sh"

export LC_ALL=C
listed=$project/tests/hosts/symbols.txt

nm --dynamic --defined-only --format=just-symbols "$1" | sort >exported
diff "$listed" exported || fail "the shared library's exports (>) are not those of symbols.txt (<)"

cat "$project"/include/tenure/*.h | grep -E '^TN_(API|INLINE) ' | grep -oE '\btn_[a-z0-9_]+\(' |
    tr -d '(' | sort -u >declared
diff "$listed" declared || fail "the headers' functions (>) are not those of symbols.txt (<)"

# Linked statically, private names can clash with the program's too. One with a dot is not C.
nm --extern-only --defined-only --format=just-symbols "$2" >static
has static '^tn_alloc$'
! grep -vE '^(tn_|$)|[.:]' static || fail "the static library has names without the prefix"
