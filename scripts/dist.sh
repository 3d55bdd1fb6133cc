#!/usr/bin/env bash
# dist.sh FOLDER: writes a source archive of HEAD there, and prints its path.
set -euo pipefail

mkdir -p "${1:?usage: dist.sh FOLDER}"
folder=$(realpath "$1")
cd "$(dirname "$0")/.."
name=tenure-$(git show HEAD:CMakeLists.txt | sed -n 's/^project(tenure VERSION \([0-9.]*\).*/\1/p')
git archive --prefix="$name/" --output="$folder/$name.tar.gz" HEAD
echo "$folder/$name.tar.gz"
