# The library in someone else's process. Each file is a suite that needs only libc.
add_library(guest_support STATIC guest.c)
target_link_libraries(guest_support PUBLIC tenure_static)

foreach(topic IN ITEMS stacks threads heaps fork streams logs)
    add_executable(guest_${topic}_test ${topic}_test.c)
    target_link_libraries(guest_${topic}_test PRIVATE guest_support)
    set(collectors Serial Parallel ConcMarkSweep G1)
    if(topic MATCHES "streams|logs")
        set(collectors G1)
    endif()
    foreach(collector IN LISTS collectors)
        add_test(NAME guest.${topic}.${collector} COMMAND guest_${topic}_test)
        set_tests_properties(guest.${topic}.${collector} PROPERTIES
                             ENVIRONMENT TENURE_OPTIONS=-XX:+Use${collector}GC)
    endforeach()
endforeach()

# An emulator has threads, stacks and descriptors of its own.
if(CMAKE_CROSSCOMPILING)
    target_compile_definitions(guest_support PUBLIC EMULATED=1)
endif()
