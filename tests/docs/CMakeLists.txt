# These run what they compile.
if(CMAKE_CROSSCOMPILING)
    return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(compile ${CMAKE_C_COMPILER} -I${PROJECT_SOURCE_DIR}/include $<TARGET_FILE:tenure_static> -pthread -lm)
if(TENURE_SANITIZE)
    list(APPEND compile -fsanitize=${TENURE_SANITIZE} -fno-sanitize-recover=all)
endif()

add_test(NAME docs_programs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh ${pages} -- ${compile})
add_test(NAME docs_api_is_complete COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/api.sh ${PROJECT_SOURCE_DIR})

# The guides pass the test that they recommend.
foreach(collector IN ITEMS Serial Parallel ConcMarkSweep G1)
    add_test(NAME docs_guide_${collector} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh
             ${PROJECT_SOURCE_DIR}/docs/embedding.md ${PROJECT_SOURCE_DIR}/docs/porting.md --
             ${compile})
    set_tests_properties(docs_guide_${collector} PROPERTIES ENVIRONMENT
        "TENURE_OPTIONS=-XX:+Use${collector}GC -XX:+VerifyEmbedding")
endforeach()

add_test(NAME docs_debugging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debugging.sh
         ${PROJECT_SOURCE_DIR}/docs/debugging.md ${compile})
