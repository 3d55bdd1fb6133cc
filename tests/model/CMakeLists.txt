add_executable(model_test audit.c cells.c graph_steps.c main.c mirror.c owned.c plan.c room.c run.c
               runtime_steps.c shapes.c slots.c weak_steps.c ../support/context.c)
target_link_libraries(model_test PRIVATE tenure_static)
# The model reads and writes objects as words, whatever their shape.
target_compile_options(model_test PRIVATE -fno-strict-aliasing)

# Each collector gets seeds of its own, so that together they draw more combinations of flags.
set(first_seed 100)
set(seeds 4)
if(TENURE_SANITIZE)
    set(seeds 2)
endif()
foreach(collector IN ITEMS serial parallel cms g1)
    add_test(NAME model.${collector}
             COMMAND model_test --collector ${collector} --seed ${first_seed} --seeds ${seeds})
    math(EXPR first_seed "${first_seed} + 100")
endforeach()

# Seeds that draw that many threads and workers. The second is too slow when instrumented.
add_test(NAME model.crowd_of_16 COMMAND model_test --collector g1 --seed 224)
if(NOT TENURE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME model.crowd_of_64 COMMAND model_test --collector g1 --seed 124)
endif()
