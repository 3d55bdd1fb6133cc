foreach(example IN ITEMS trees tenuring plain_c)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE tenure_static)
endforeach()

add_subdirectory(llvm)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/scheme/CMakeLists.txt)
    add_subdirectory(scheme scheme.build) # the program takes the name "scheme"
endif()
