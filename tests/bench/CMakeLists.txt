if(TENURE_BENCH)
    add_test(NAME bench.report COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/report.sh)
endif()
