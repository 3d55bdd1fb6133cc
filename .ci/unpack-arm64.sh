#!/usr/bin/env bash
# unpack-arm64.sh FOLDER PACKAGE...: unpacks Debian's arm64 packages there. It keeps its own apt
# lists, so the machine does not have to become a multiarch one.
set -euo pipefail

root=$1
shift
[[ ! -e $root/unpacked ]] || exit 0
mkdir -p "$root/apt/lists/partial"
cd "$root/apt"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Dir::State::status=/dev/null)
"${apt[@]}" update
"${apt[@]}" download "$@"
for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
touch "$root/unpacked"
