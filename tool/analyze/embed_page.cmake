# Joins the report's page, style and scripts into one C string.
# cmake -DPAGE=folder -DOUTPUT=file.c -P embed_page.cmake
cmake_minimum_required(VERSION 3.21)

# The page must be one file, so its modules become one, each after those that it imports. Their
# top-level names must therefore differ, and an import cannot rename.
function(add_module name)
    get_property(added GLOBAL PROPERTY added_modules)
    if(name IN_LIST added)
        return()
    endif()
    set_property(GLOBAL APPEND PROPERTY added_modules ${name})
    file(READ ${PAGE}/${name} text)
    string(REGEX MATCHALL "\nimport [^;]*" imports "${text}")
    foreach(import IN LISTS imports)
        string(REGEX MATCH "[a-z_]+\\.js" imported "${import}")
        add_module(${imported})
    endforeach()
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    set_property(GLOBAL APPEND_STRING PROPERTY script "${text}\n")
endfunction()

add_module(main.js)
get_property(script GLOBAL PROPERTY script)
file(READ ${PAGE}/page.css style)
file(READ ${PAGE}/page.html page)
string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")

string(HEX "${page}" hex)
string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${hex}")
file(WRITE ${OUTPUT} "const char report_page_text[] = {\n${bytes} 0};\n")
