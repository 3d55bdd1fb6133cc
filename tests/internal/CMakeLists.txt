# Tests that reach past the public API. Each *_test.c is a suite.
add_library(test_probes STATIC probes.c scene.c)
target_link_libraries(test_probes PUBLIC test_support tenure_internals)

file(GLOB suites CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS suites)
    cmake_path(GET source STEM program)
    string(REGEX REPLACE "_test$" "" topic ${program})
    add_executable(internal_${program} ${source})
    target_link_libraries(internal_${program} PRIVATE test_probes)
    add_test(NAME internal.${topic} COMMAND internal_${program})
    set_tests_properties(internal.${topic} PROPERTIES TIMEOUT 900)
endforeach()
# glibc counts the free blocks in a thread's cache as allocated.
set_tests_properties(internal.footprint PROPERTIES
    ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
tenure_count_locks(internal_sched_test)
tenure_count_locks(internal_young_cost_test)
tenure_count_locks(internal_roots_test)
