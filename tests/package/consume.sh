# shellcheck shell=bash
# Ways to build examples/trees.c outside the checkout, and run it.
source "$(dirname "${BASH_SOURCE[0]}")/../run/check.sh"

cp -r "$project/tests/package/consumer" .
cp "$project/examples/trees.c" consumer/

require_git_checkout() {
    [[ ! -e $project/.git ]] || return 0
    echo "skipped: this is not a git checkout"
    exit 77
}

# check_program PROGRAM shared|static
check_program() {
    expect 0 readelf --dynamic "$1"
    if [[ $2 == shared ]]; then has out 'libtenure\.so\.0'; else lacks out 'libtenure\.so'; fi
    TENURE_OPTIONS=-XX:+UseSerialGC expect 0 "$1"
    has out '^built 100 trees, 13107100 nodes'
}

# consume_with_cmake CMAKE_ARGUMENT...
consume_with_cmake() {
    expect 0 cmake -S consumer -B consumer/build "$@"
    expect 0 cmake --build consumer/build
    check_program consumer/build/with_shared shared
    check_program consumer/build/with_static static
}

# consume_installed PREFIX
consume_installed() {
    local flags
    PKG_CONFIG_LIBDIR=$(dirname "$(find "$1" -name tenure.pc)")
    export PKG_CONFIG_LIBDIR
    read -ra flags < <(pkg-config --cflags --libs tenure)
    expect 0 cc -std=c11 -O2 -Wall -Wextra -Werror consumer/trees.c "${flags[@]}" -o with_shared
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir tenure) check_program ./with_shared shared

    read -ra flags < <(pkg-config --static --cflags --libs tenure)
    expect 0 cc -O2 -static consumer/trees.c "${flags[@]}" -o with_static
    check_program ./with_static static

    consume_with_cmake -DCMAKE_PREFIX_PATH="$1"
}
