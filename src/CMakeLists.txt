file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(tenure_objects OBJECT ${sources})
set_target_properties(tenure_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden)
target_include_directories(tenure_objects PRIVATE . ../include)
target_compile_definitions(tenure_objects PRIVATE TN_VERSION="${PROJECT_VERSION}")
# The collector sees objects as words, whatever types the program gave them.
target_compile_options(tenure_objects PRIVATE -fno-strict-aliasing -fno-semantic-interposition)
# Exceptions and thread exits unwind through tn_call_blocking(). Debian's musl-gcc has no unwinder
# that links, and so no exceptions; and musl's threads exit without unwinding.
include(CheckCSourceCompiles)
check_c_source_compiles("void _Unwind_Resume(void *); int main(void) { _Unwind_Resume(0); }"
                        TENURE_HAS_UNWINDER)
if(TENURE_HAS_UNWINDER)
    set_source_files_properties(mutator/blocking.c PROPERTIES COMPILE_OPTIONS -fexceptions)
    set_source_files_properties(os/callers.c PROPERTIES COMPILE_DEFINITIONS TN_HAS_UNWINDER)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(tenure_objects PRIVATE -mpopcnt)
endif()

add_library(tenure_static STATIC $<TARGET_OBJECTS:tenure_objects>)
add_library(tenure_shared SHARED $<TARGET_OBJECTS:tenure_objects>)
set_target_properties(tenure_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
foreach(library IN ITEMS tenure_static tenure_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME tenure
                          ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${library} INTERFACE
                               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PUBLIC Threads::Threads)
endforeach()

# The same names whether the project is installed or built inside another.
set_target_properties(tenure_shared PROPERTIES EXPORT_NAME tenure)
set_target_properties(tenure_static PROPERTIES EXPORT_NAME static)
add_library(tenure::tenure ALIAS tenure_shared)
add_library(tenure::static ALIAS tenure_static)

# For tests that reach past the public API.
add_library(tenure_internals INTERFACE)
target_include_directories(tenure_internals INTERFACE .)
target_compile_options(tenure_internals INTERFACE -fno-strict-aliasing)
target_link_libraries(tenure_internals INTERFACE tenure_static)
