add_library(tenure_script STATIC script.c)
target_include_directories(tenure_script INTERFACE .)

target_sources(tenure_tool PRIVATE command.c measure.c replay.c start.c)
target_link_libraries(tenure_tool PRIVATE tenure_script)

# Each workload is compiled once for each kind of root and of reference; see workloads/variant.h.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.c)
foreach(conservative 0 1)
    foreach(compressed 0 1)
        set(variant tenure_workloads_${conservative}${compressed})
        add_library(${variant} OBJECT ${workloads})
        target_compile_definitions(${variant} PRIVATE CONSERVATIVE=${conservative}
                                   COMPRESSED=${compressed})
        target_link_libraries(${variant} PRIVATE tenure_static)
        target_link_libraries(tenure_tool PRIVATE ${variant})
    endforeach()
endforeach()
