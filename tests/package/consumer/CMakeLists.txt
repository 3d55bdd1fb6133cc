cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(TENURE_URL)
    include(FetchContent)
    FetchContent_Declare(tenure GIT_REPOSITORY ${TENURE_URL} GIT_TAG ${TENURE_TAG})
    FetchContent_MakeAvailable(tenure)
else()
    find_package(tenure 0.1 REQUIRED)
endif()

add_executable(with_shared trees.c)
target_link_libraries(with_shared PRIVATE tenure::tenure)

add_executable(with_static trees.c)
target_link_libraries(with_static PRIVATE tenure::static)
