if(NOT TENURE_EXAMPLES)
    return()
endif()
set(here ${CMAKE_CURRENT_SOURCE_DIR})

# The answers in standard/ are Guile's; those in own/ are particular to this Scheme.
add_test(NAME scheme_guile_agrees
         COMMAND ${here}/run.sh ${here}/standard guile-3.0 --r7rs --no-auto-compile)
set_tests_properties(scheme_guile_agrees PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT LC_ALL=C.UTF-8)

add_test(NAME scheme_files COMMAND ${here}/files.sh $<TARGET_FILE:scheme>)

function(add_scheme_tests name flags)
    foreach(folder IN ITEMS standard own)
        add_test(NAME scheme_${folder}_${name}
                 COMMAND ${here}/run.sh ${here}/${folder} $<TARGET_FILE:scheme>)
        set_tests_properties(scheme_${folder}_${name} PROPERTIES
                             ENVIRONMENT "TENURE_OPTIONS=-Xmx8m ${flags}")
    endforeach()
endfunction()

foreach(collector IN ITEMS Serial Parallel ConcMarkSweep G1)
    add_scheme_tests(${collector} "-XX:+Use${collector}GC")
    add_scheme_tests(${collector}_ScavengeALot "-XX:+Use${collector}GC -XX:+ScavengeALot")
endforeach()
