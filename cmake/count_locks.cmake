# Lets a program that links the static library count the locks that the library takes.
function(tenure_count_locks target)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/lock_count.c)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
    target_link_libraries(${target} PRIVATE tenure_internals)
    target_link_options(${target} PRIVATE LINKER:--wrap=tn_lock LINKER:--wrap=tn_try_lock)
endfunction()
