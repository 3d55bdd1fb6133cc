#!/usr/bin/env bash
# toolchain.sh TITLE VARIABLE FOLDER PROGRAM PACKAGE: prints a folder that has bin/PROGRAM. It is
# $VARIABLE if that is set, and otherwise conda-forge's PACKAGE, installed once as FOLDER in the
# user's cache folder.
set -euo pipefail

title=$1 variable=$2 program=$4 package=$5
home=${!variable:-${XDG_CACHE_HOME:-$HOME/.cache}/tenure/$3}

if [[ ! -x $home/bin/$program ]]; then
    if [[ -n ${!variable:-} ]]; then
        echo "$variable is $home, which has no bin/$program." >&2
        exit 1
    elif ! command -v micromamba >/dev/null; then
        echo "$title is needed: set $variable, or install micromamba to have it fetched." >&2
        exit 1
    fi
    echo "Installing $title from conda-forge in $home" >&2
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge "$package" >&2
fi
echo "$home"
