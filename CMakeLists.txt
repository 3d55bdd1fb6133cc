cmake_minimum_required(VERSION 3.21)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_BINARY_DIR)
    message(FATAL_ERROR "Building here would overwrite the Makefile. Use: cmake -B build")
endif()
project(tenure VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "HotSpot's garbage collectors as a C library")

option(TENURE_TOOL "Build the tenure command (needs json-c, libarchive, re2c, dygraphs)" OFF)
option(TENURE_EXAMPLES "Build the examples" OFF)
option(TENURE_TESTS "Build the tests (needs cmocka)" OFF)
option(TENURE_BENCH "Build the benchmarks and their peers (needs libgc, mimalloc)" OFF)
option(TENURE_FUZZ "Build the libFuzzer targets among the tests (needs Clang)" OFF)
option(TENURE_WERROR "Treat warnings as errors" OFF)
set(TENURE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${TENURE_WERROR}>:-Werror>)
# These reach every target, the library included.
if(TENURE_SANITIZE)
    add_compile_options(-fsanitize=${TENURE_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TENURE_SANITIZE})
endif()
if(TENURE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_subdirectory(src)
include(cmake/install.cmake)
if(TENURE_TESTS)
    enable_testing()
endif()
foreach(part IN ITEMS tool examples bench tests)
    string(TOUPPER TENURE_${part} wanted)
    if(${wanted})
        add_subdirectory(${part})
    endif()
endforeach()
