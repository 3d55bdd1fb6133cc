if(NOT TARGET tenure_analyze)
    return()
endif()

# Each further log is checked in one browser: the arithmetic is the same in both.
set(further_logs_chromium ${TENURE_GC_LOGS})
foreach(browser chromium firefox)
    add_test(NAME page.${browser}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:tenure_tool> ${browser}
                     ${further_logs_${browser}})
    set_tests_properties(page.${browser} PROPERTIES SKIP_RETURN_CODE 77 LABELS slow)
endforeach()
