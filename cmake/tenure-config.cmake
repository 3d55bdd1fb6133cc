# Defines tenure::tenure, the shared library, and tenure::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tenure-targets.cmake)
