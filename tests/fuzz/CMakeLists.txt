# add_fuzzer(NAME SEEDS LIBRARY...) builds NAME_fuzzer.c. SEEDS is a folder of sample inputs, or "".
# Without TENURE_FUZZ it is only compiled, which keeps it in step with the code and under the linter.
add_custom_target(fuzzers)
set(TENURE_FUZZ_SECONDS 10 CACHE STRING "How long the test of each fuzzer runs")

function(add_fuzzer name seeds)
    set(target ${name}_fuzzer)
    if(TENURE_FUZZ)
        add_executable(${target} ${target}.c)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${target})
        # libFuzzer writes what it finds to the first folder that it is given.
        set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus)
        file(MAKE_DIRECTORY ${corpus})
        add_test(NAME fuzz.${name}
                 COMMAND ${target} -max_total_time=${TENURE_FUZZ_SECONDS} -verbosity=0 ${corpus} ${seeds})
        set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
    else()
        add_library(${target} OBJECT ${target}.c)
    endif()
    target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

add_fuzzer(flags ${PROJECT_SOURCE_DIR}/tests/flags/seeds tenure_internals)
add_fuzzer(xlog ${PROJECT_SOURCE_DIR}/tests/report/seeds tenure_internals)
add_fuzzer(stack_maps ${PROJECT_SOURCE_DIR}/tests/llvm/seeds tenure_internals)
if(TENURE_TOOL)
    set(samples ${PROJECT_SOURCE_DIR}/tests/analyze)
    add_fuzzer(log "${samples}/logs;${samples}/cases" tenure_analyze)
    add_fuzzer(script ${PROJECT_SOURCE_DIR}/tests/run/scenarios tenure_script)
endif()
