find_program(LLVM_OPT opt)
find_program(LLVM_LLC llc)
find_program(LLVM_OBJCOPY llvm-objcopy)
if(NOT (LLVM_OPT AND LLVM_LLC AND LLVM_OBJCOPY))
    message(NOTICE "Skipping the LLVM example: it needs opt, llc and llvm-objcopy (Debian's llvm)")
    return()
endif()

# add_statepoint_object(OBJECT SOURCE) compiles LLVM IR with statepoints. The section
# is renamed so that the linker marks its ends, and made writable so that the loader can relocate it.
function(add_statepoint_object object source)
    set(triple -mtriple=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
    set(passes "always-inline,function(sroa,early-cse,simplifycfg),rewrite-statepoints-for-gc,"
               "cgscc(inline),globaldce")
    string(JOIN "" passes ${passes})
    add_custom_command(
        OUTPUT ${object} DEPENDS ${source} VERBATIM
        COMMAND ${LLVM_OPT} ${triple} -passes=${passes} ${source} -o ${object}.bc
        COMMAND ${LLVM_LLC} ${triple} -O2 --frame-pointer=all --no-x86-call-frame-opt
                --relocation-model=pic --filetype=obj ${object}.bc -o ${object}
        COMMAND ${LLVM_OBJCOPY} --rename-section .llvm_stackmaps=llvm_stackmaps,alloc,load,data
                ${object})
endfunction()

add_statepoint_object(program.o ${CMAKE_CURRENT_SOURCE_DIR}/program.ll)
add_executable(compiled_trees runtime.c program.o)
target_link_libraries(compiled_trees PRIVATE tenure_static)
