add_library(report_fixture STATIC fixture.c scratch.c)
target_link_libraries(report_fixture PUBLIC tenure_internals PkgConfig::CMOCKA)
target_compile_options(report_fixture PUBLIC -Wno-unused-parameter)

foreach(name IN ITEMS jdk8 unified output host dump)
    add_executable(report_${name}_test ${name}_test.c)
    target_link_libraries(report_${name}_test PRIVATE report_fixture)
    add_test(NAME report.${name} COMMAND report_${name}_test)
endforeach()

# Sanitizers have their own malloc.
if(NOT TENURE_SANITIZE)
    target_compile_definitions(report_host_test PRIVATE COUNT_MALLOC)
endif()

# A locale that writes 0,5.
if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/comma/LC_NUMERIC)
    execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/comma
                    OUTPUT_QUIET ERROR_QUIET)
endif()
set_tests_properties(report.host PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

add_executable(report_subject subject.c ../support/context.c)
target_link_libraries(report_subject PRIVATE tenure_static)
target_compile_options(report_subject PRIVATE -Wno-unused-parameter)

function(add_script_test name script)
    add_test(NAME report.${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:report_subject> ${ARGN})
    set_tests_properties(report.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
    add_script_test(jhat jhat.sh)
    add_script_test(visualvm visualvm.sh)
    add_script_test(jstat8 jstat.sh 8)
    add_script_test(jstat25 jstat.sh 25)
endif()
if(TENURE_TOOL)
    add_script_test(analyze analyze.sh $<TARGET_FILE:tenure_tool>)
    add_script_test(run run.sh $<TARGET_FILE:tenure_tool>)
endif()
