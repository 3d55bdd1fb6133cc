set(collectors Serial Parallel ConcMarkSweep G1)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

if(TENURE_EXAMPLES)
    add_test(NAME examples.tenuring COMMAND ${here}/tenuring.sh $<TARGET_FILE:tenuring>)
    add_test(NAME examples.trees COMMAND ${here}/trees.sh $<TARGET_FILE:trees>)
    # Where a compiler keeps a pointer depends on how hard it optimises.
    foreach(level IN ITEMS O0 O3)
        add_executable(plain_c_${level} ${PROJECT_SOURCE_DIR}/examples/plain_c.c)
        target_compile_options(plain_c_${level} PRIVATE -${level})
        target_link_libraries(plain_c_${level} PRIVATE tenure_static)
        add_test(NAME examples.plain_c.${level}
                 COMMAND ${here}/plain_c.sh $<TARGET_FILE:plain_c_${level}>)
    endforeach()
    # Sanitizers change that too, so the other compiler gets a turn in the plain build.
    find_program(CLANG clang)
    if(CLANG AND NOT TENURE_SANITIZE AND NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
        add_test(NAME examples.plain_c.clang
                 COMMAND ${here}/plain_c_with.sh ${CLANG} $<TARGET_FILE:tenure_static>)
    endif()
endif()

if(NOT TENURE_TOOL)
    return()
endif()
set(tenure $<TARGET_FILE:tenure_tool>)

add_test(NAME run.command_line COMMAND ${here}/command_line.sh ${tenure})
add_test(NAME run.scripts COMMAND ${here}/scripts.sh ${tenure})

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.heap)
foreach(script IN LISTS scenarios)
    cmake_path(GET script STEM name)
    add_test(NAME run.scenario.${name} COMMAND ${here}/scenario.sh ${tenure} ${script})
endforeach()

# add_checksums(NAME SIZE LABEL ARGUMENTS...) runs every workload.
function(add_checksums name size label)
    add_test(NAME run.${size}.${name} COMMAND ${here}/checksums.sh ${tenure} ${size} ${ARGN})
    set_tests_properties(run.${size}.${name} PROPERTIES LABELS "${label}")
endfunction()

set(slow_if_sanitized "")
if(TENURE_SANITIZE)
    set(slow_if_sanitized slow)
endif()
foreach(collector IN LISTS collectors)
    set(use -XX:+Use${collector}GC)
    add_checksums(${collector} standard slow ${use})
    add_checksums(${collector}.2_workers small "" ${use} -XX:ParallelGCThreads=2)
    add_checksums(${collector}.conservative small "${slow_if_sanitized}" ${use} --roots conservative)
    if(NOT collector STREQUAL Serial)
        foreach(workers 1 7)
            add_checksums(${collector}.${workers}_workers small "${slow_if_sanitized}" ${use}
                          -XX:ParallelGCThreads=${workers})
        endforeach()
    endif()
endforeach()
add_checksums(plain_pointers small "${slow_if_sanitized}" -XX:-UseCompressedOops)
add_checksums(plain_pointers.conservative small "" -XX:-UseCompressedOops --roots conservative)
