pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c)

foreach(name IN ITEMS ergonomics options limits)
    add_executable(flags_${name}_test ${name}_test.c)
    target_link_libraries(flags_${name}_test PRIVATE tenure_internals PkgConfig::CMOCKA)
    add_test(NAME flags.${name} COMMAND flags_${name}_test
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
target_link_libraries(flags_ergonomics_test PRIVATE PkgConfig::JSONC)
target_sources(flags_ergonomics_test PRIVATE ../fuzz/flags_fuzzer.c)

# docs/flags.md ends in a reference made from the flag table. The target flags_docs rewrites it.
add_executable(flags_reference reference.c)
target_link_libraries(flags_reference PRIVATE tenure_internals)
set(page ${PROJECT_SOURCE_DIR}/docs/flags.md)
add_custom_target(flags_docs COMMAND flags_reference < ${page} > flags.md
                  COMMAND ${CMAKE_COMMAND} -E copy flags.md ${page})
add_test(NAME flags.docs_are_current
         COMMAND sh -c "\"$0\" < \"$1\" | diff \"$1\" -" $<TARGET_FILE:flags_reference> ${page})

if(TENURE_TOOL)
    add_test(NAME flags.command
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:tenure_tool>)
    add_test(NAME flags.jdk25
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/jdk25_test.sh $<TARGET_FILE:tenure_tool>)
    set_tests_properties(flags.jdk25 PROPERTIES SKIP_RETURN_CODE 77)
endif()
