find_package(PkgConfig REQUIRED)
pkg_check_modules(BOEHM REQUIRED IMPORTED_TARGET bdw-gc)
find_library(MIMALLOC mimalloc REQUIRED)

file(GLOB peer_sources CONFIGURE_DEPENDS c/*.c)

add_executable(boehm ${peer_sources})
target_compile_definitions(boehm PRIVATE USE_BOEHM)
target_link_libraries(boehm PRIVATE PkgConfig::BOEHM Threads::Threads)

add_executable(mimalloc ${peer_sources})
target_link_libraries(mimalloc PRIVATE ${MIMALLOC} Threads::Threads)

add_executable(pauses pauses.c)
target_include_directories(pauses PRIVATE ${PROJECT_SOURCE_DIR}/tool/run)
target_compile_definitions(pauses PRIVATE CONSERVATIVE=0 COMPRESSED=1)
tenure_count_locks(pauses)

add_executable(floors floors.c)
tenure_count_locks(floors)

add_executable(fibers fibers.c ${PROJECT_SOURCE_DIR}/tests/support/context.c)
target_include_directories(fibers PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
target_link_libraries(fibers PRIVATE tenure_internals)

add_executable(startup startup.c)
target_link_libraries(startup PRIVATE tenure_static)

add_executable(empty empty.c)

add_executable(footprint footprint.c)
target_link_libraries(footprint PRIVATE tenure_static)
