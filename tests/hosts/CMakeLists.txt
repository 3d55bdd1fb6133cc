# Clients of the public API. They are also the compatibility test: a later release must build and
# pass them as they are, so add new ones and leave these alone.
function(add_host name source)
    add_executable(${name}_host ${source})
    foreach(collector IN ITEMS Serial Parallel ConcMarkSweep G1)
        add_test(NAME hosts.${name}.${collector} COMMAND ${name}_host ${ARGN})
        set_tests_properties(hosts.${name}.${collector} PROPERTIES
                             ENVIRONMENT TENURE_OPTIONS=-XX:+Use${collector}GC)
    endforeach()
endfunction()

add_host(nan_boxed nan_boxed.c)
target_link_libraries(nan_boxed_host PRIVATE tenure::tenure)

add_host(dlopen dlopen.c $<TARGET_FILE:tenure_shared>)
target_link_libraries(dlopen_host PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(dlopen_host tenure_shared)

add_host(unload unload.c $<TARGET_FILE:tenure_shared>)
target_link_libraries(unload_host PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(unload_host tenure_shared)

add_library(frozen_layout OBJECT layout.c)
target_link_libraries(frozen_layout PRIVATE tenure::static)

if(CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
add_host(cxx cxx.cpp)
set_target_properties(cxx_host PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_link_libraries(cxx_host PRIVATE tenure::tenure)

if(NOT TENURE_SANITIZE) # sanitizers add symbols of their own
    add_test(NAME hosts.symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh
             $<TARGET_FILE:tenure_shared> $<TARGET_FILE:tenure_static>)
endif()
