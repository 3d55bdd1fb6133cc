if(NOT TARGET tenure_analyze)
    return()
endif()

set(logs ${CMAKE_CURRENT_SOURCE_DIR}/logs)
set(TENURE_GC_LOGS ${PROJECT_SOURCE_DIR}/../shared/gclogs CACHE PATH
    "Other projects' GC logs, with an expected.tsv; their test is skipped without them")

add_library(analyze_fixture STATIC fixture.c)
target_link_libraries(analyze_fixture PUBLIC tenure_analyze PkgConfig::CMOCKA)
target_compile_definitions(analyze_fixture PRIVATE SAMPLE_LOGS="${logs}")

foreach(name records mangled exports figures cycles findings diagnosis)
    add_executable(analyze_${name}_test ${name}_test.c)
    target_link_libraries(analyze_${name}_test PRIVATE analyze_fixture)
    add_test(NAME analyze.${name} COMMAND analyze_${name}_test)
endforeach()

foreach(name command gate follow cases corpus)
    add_test(NAME analyze.${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:tenure_tool>
                     ${TENURE_GC_LOGS})
    set_tests_properties(analyze.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# These start many JVMs.
add_executable(analyze_list_flags list_flags.c)
target_link_libraries(analyze_list_flags PRIVATE tenure_analyze)
foreach(name flags advice)
    add_test(NAME analyze.${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:tenure_tool>
                     $<TARGET_FILE:analyze_list_flags>)
    set_tests_properties(analyze.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS slow)
endforeach()
