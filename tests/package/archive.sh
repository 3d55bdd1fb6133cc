#!/usr/bin/env bash
# The source archive builds with plain CMake and no other dependency, and installs.
source "$(dirname "$0")/consume.sh"

require_git_checkout
tar -xf "$("$project/scripts/dist.sh" .)"
# CMAKE_BUILD_TYPE=None does not optimise, which saves time.
expect 0 cmake -S tenure-*/ -B library -DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
expect 0 cmake --build library
expect 0 cmake --install library --prefix "$PWD/prefix"
consume_installed "$PWD/prefix"
