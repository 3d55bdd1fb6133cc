#!/usr/bin/env bash
# jdk.sh VERSION: prints the folder of that JDK. It is $JDK8_HOME or $JDK25_HOME if that is set,
# and otherwise conda-forge's OpenJDK, installed once in the user's cache folder.
set -euo pipefail

version=${1:?usage: jdk.sh 8|25}
exec "$(dirname "$0")/toolchain.sh" "JDK $version" "JDK${version}_HOME" "jdk$version" javac \
    "openjdk=$version"
