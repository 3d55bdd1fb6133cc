#!/usr/bin/env bash
# Holds the includes of src/ to the diagram in docs/architecture.md: a folder may include only itself
# and those that its arrows lead to, and only os/ may include the system's headers.
set -euo pipefail
cd "$(dirname "$0")/../.."
[[ ${1:-} != --fix-format ]] || exit 0

c_library='assert|ctype|errno|float|inttypes|limits|math|setjmp|stdalign|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string|strings|tenure(/.*)?'

{
    sed -nE 's/^ *([a-z]+)(\[.*\])? --> ([a-z]+).*/arrow \1 \3/p' docs/architecture.md
    grep -rnE '^ *# *include' src --include='*.[ch]' | sed 's/^/include /'
} | awk -v c_library="^<($c_library)\\\\.h>" '
    function leads(from, to,    i) {
        if (from == to) return 1
        for (i = 1; i <= arrows[from]; i++) if (leads(arrow[from, i], to)) return 1
        return 0
    }
    function refuse(reason) { print $2, $3 ": " reason; failed = 1 }
    $1 == "arrow" { arrow[$2, ++arrows[$2]] = $3; next }
    {
        split($2, source, "/")
        split($3, target, "[\"/]")
        if ($3 ~ /^</) {
            if (source[2] != "os" && $3 !~ c_library) refuse("a system header outside os/")
        } else if (!leads(source[2], target[2])) {
            refuse("no arrow leads from " source[2] " to " target[2])
        }
    }
    END { exit failed }'
