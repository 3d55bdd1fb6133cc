# The libraries, the headers, and two ways to find them. Both work wherever the prefix is moved.
include(CMakePackageConfigHelpers)

install(TARGETS tenure_shared tenure_static EXPORT tenure-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenure)
install(EXPORT tenure-targets NAMESPACE tenure:: DESTINATION ${package_folder})
write_basic_package_version_file(tenure-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/tenure-config.cmake ${PROJECT_BINARY_DIR}/tenure-config-version.cmake
        DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
           BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE pc_to_prefix)
foreach(folder IN ITEMS LIBDIR INCLUDEDIR)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${folder}
               BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE prefix_to_${folder})
endforeach()
configure_file(cmake/tenure.pc.in tenure.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenure.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
