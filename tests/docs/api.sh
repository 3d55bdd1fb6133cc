#!/bin/bash
# api.sh ROOT: docs/api.md names every function in the headers, and no other.
set -euo pipefail
cd "$1"

# What only inline functions and macros call is left out of the page.
declared=$(grep -hE '^TN_(API|INLINE) ' include/tenure/*.h | grep -oE '\btn_[a-z_0-9]+\(' | tr -d '(' |
    grep -vE '_slow$|^tn_frame_(overflow|scope_begin|scope_end)$' | sort -u)
types=$(grep -hE '^(typedef|\}) ' include/tenure/*.h | grep -oE '\btn_[a-z_0-9]+' | sort -u)
documented=$(grep -oE '`tn_[a-z_0-9]+' docs/api.md | tr -d '`' | sort -u | comm -23 - <(echo "$types"))
diff -u --label headers --label docs/api.md <(echo "$declared") <(echo "$documented")
