if(NOT TENURE_BENCH)
    return()
endif()

# Debian's Python, as in bench/run.py, since that is the one with matplotlib.
find_program(BENCH_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(name IN ITEMS verdicts schedule report measure command)
    add_test(NAME bench.${name} COMMAND ${BENCH_PYTHON} -B -m unittest ${name}_test
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(bench.${name} PROPERTIES ENVIRONMENT
        "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;TENURE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
