#!/usr/bin/env bash
# A project builds Tenure as a part of itself, from a git URL.
source "$(dirname "$0")/consume.sh"

require_git_checkout
consume_with_cmake -DTENURE_URL="file://$project" -DTENURE_TAG="$(git -C "$project" rev-parse HEAD)"
has consumer/build/CMakeCache.txt '^CMAKE_BUILD_TYPE:STRING=$' # left as the project had it
