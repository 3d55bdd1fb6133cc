find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

# One folder for each area under test.
file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file IN LISTS areas)
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
