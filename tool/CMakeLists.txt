find_package(PkgConfig REQUIRED)
pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET GLOBAL json-c)

add_executable(tenure_tool main.c)
set_target_properties(tenure_tool PROPERTIES OUTPUT_NAME tenure
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tenure_tool PRIVATE .)
target_compile_definitions(tenure_tool PRIVATE TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenure_tool PRIVATE tenure_static PkgConfig::JSONC)
install(TARGETS tenure_tool)
install(FILES tenure.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tenure.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tenure)

# One folder for each subcommand.
file(GLOB subcommands CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file IN LISTS subcommands)
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
