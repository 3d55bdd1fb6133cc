# The prelude is built into the program, as the bytes of a C array.
set(prelude_hex "")
foreach(part IN ITEMS syntax lists numbers text control generators tables ports write top)
    file(READ prelude/${part}.scm hex HEX)
    string(APPEND prelude_hex ${hex})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude/${part}.scm)
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," prelude_bytes ${prelude_hex})
file(CONFIGURE OUTPUT prelude.c CONTENT "char prelude[] = {${prelude_bytes} 0};\n")

add_executable(scheme compare.c failure.c generate.c heap.c list.c main.c number.c numeral.c
               object.c parse.c port.c read.c rules.c scratch.c sequence.c stack.c symbol.c
               system.c text.c vm.c ${CMAKE_CURRENT_BINARY_DIR}/prelude.c)
target_link_libraries(scheme PRIVATE tenure_static m)
# Tables of primitives leave out the members that are zero.
target_compile_options(scheme PRIVATE -Wno-missing-field-initializers)
set_target_properties(scheme PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# The interpreter's loops copy only two or three words.
set_source_files_properties(vm.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
