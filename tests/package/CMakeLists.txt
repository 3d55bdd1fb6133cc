# These build with the machine's own compiler, which could not link a sanitized or foreign library.
if(TENURE_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

foreach(name IN ITEMS install archive fetch_content)
    add_test(NAME package.${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
if(TENURE_TOOL)
    add_test(NAME package.manual
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:tenure_tool>)
endif()
