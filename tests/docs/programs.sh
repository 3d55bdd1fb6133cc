#!/bin/bash
# programs.sh PAGE... -- COMPILER ARGUMENT...: builds and runs the C in Markdown pages. A block is,
# by the words after its opening fence:
#   c            a program, which must build without warnings and exit with status 0
#   c part       text to put in front of the page's next program
#   c fragment   an excerpt, which is not built
#   text output  what the last program must print
set -euo pipefail
shopt -s nullglob
pages=()
while [ "$1" != -- ]; do pages+=("$1") && shift; done
compiler=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

awk '
    function refuse(problem) { print page ": " problem; failed = 1; exit 1 }
    function end_page() { if (parts || inside) refuse("a block or a program is unfinished") }
    FNR == 1 { end_page(); page = FILENAME }
    !inside && /^ *```/ {
        inside = 1
        kind = $0
        sub(/^ *```/, "", kind)
        if (kind == "c" || kind == "c part") {
            if (!parts) count++
            parts = kind == "c part"
            target = count ".c"
            printf "#line %d \"%s\"\n", FNR + 1, page > target
        } else if (kind ~ /^[cC]( |$)/ && kind != "c fragment") {
            refuse("unknown kind of block: " kind)
        } else {
            target = kind == "text output" ? count ".expected" : ""
        }
        next
    }
    inside && /^ *```$/ { inside = 0 }
    inside && target { print > target }
    END { if (!failed) end_page() }
' "${pages[@]}"

programs=(*.c)
[ ${#programs[@]} -gt 0 ] || { echo "no programs found"; exit 1; }
for program in "${programs[@]}"; do
    head -n 1 "$program"
    "$compiler" -std=c11 -O2 -Wall -Wextra -Werror "$program" "$@" -o program
    ./program >output
    [ ! -f "${program%.c}.expected" ] || diff -u "${program%.c}.expected" output
done
