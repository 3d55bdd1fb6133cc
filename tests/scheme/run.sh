#!/bin/bash
# run.sh FOLDER COMMAND...: compares what the command prints with each FOLDER/NAME.expected. It is
# given NAME.scm as its argument and NAME.input as standard input, where those exist.
set -euo pipefail
folder=$(realpath "$1")
shift
command -v "$1" >/dev/null || { echo "skipped: $1 is not installed"; exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ulimit -n 64

for expected in "$folder"/*.expected; do
    name=${expected%.expected}
    program=() input=/dev/null
    [ ! -f "$name.scm" ] || program=("$name.scm")
    [ ! -f "$name.input" ] || input=$name.input
    echo "$name"
    # Guile warns of imports that replace its own bindings.
    "$@" "${program[@]}" <"$input" 2>&1 | sed '/^WARNING: (guile-user)/d' | diff -u "$expected" -
done
