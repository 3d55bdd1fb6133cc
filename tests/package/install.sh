#!/usr/bin/env bash
# install.sh BUILD: installed and then moved, the library is found by pkg-config and by CMake.
source "$(dirname "$0")/consume.sh"

expect 0 cmake --install "$1" --prefix "$PWD/first"
mv first "moved"
consume_installed "$PWD/moved"

if [[ -x $1/tenure ]]; then
    expect 0 moved/bin/tenure --version
    has out "^tenure $(pkg-config --modversion tenure)$"
    has moved/share/man/man1/tenure.1 '^\.TH TENURE 1'
    has moved/share/bash-completion/completions/tenure '^complete '
fi
