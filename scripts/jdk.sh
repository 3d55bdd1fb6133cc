#!/usr/bin/env bash
# jdk.sh VERSION: prints the folder of that JDK. It is $JDK8_HOME or $JDK25_HOME if that is set,
# and otherwise conda-forge's OpenJDK, installed once in the user's cache folder.
set -euo pipefail

version=${1:?usage: jdk.sh 8|25}
variable=JDK${version}_HOME
home=${!variable:-${XDG_CACHE_HOME:-$HOME/.cache}/tenure/jdk$version}

if [[ ! -x $home/bin/javac ]]; then
    if [[ -n ${!variable:-} ]]; then
        echo "$variable is $home, which has no bin/javac." >&2
        exit 1
    elif ! command -v micromamba >/dev/null; then
        echo "JDK $version is needed: set $variable, or install micromamba to have it fetched." >&2
        exit 1
    fi
    echo "Installing JDK $version from conda-forge in $home" >&2
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge "openjdk=$version" >&2
fi
echo "$home"
