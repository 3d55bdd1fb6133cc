# Each file is a suite that runs under every collector.
file(GLOB suites CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS suites)
    cmake_path(GET source STEM program)
    string(REGEX REPLACE "_test$" "" topic ${program})
    add_executable(api_${program} ${source})
    target_link_libraries(api_${program} PRIVATE test_support)
    add_test(NAME api.${topic} COMMAND api_${program})
    set_tests_properties(api.${topic} PROPERTIES TIMEOUT 900)
endforeach()
# Under a sanitizer it takes smaller sizes.
if(NOT TENURE_SANITIZE)
    set_tests_properties(api.scale PROPERTIES LABELS slow)
endif()
