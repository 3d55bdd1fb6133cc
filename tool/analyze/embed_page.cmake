# Joins the report's page, style and scripts into one C string.
# cmake -DPAGE=folder -DDYGRAPHS=folder -DOUTPUT=file.c -P embed_page.cmake
file(READ ${PAGE}/page.html page)
file(READ ${PAGE}/page.css page_css)
file(READ ${PAGE}/page.js page_js)
file(READ ${DYGRAPHS}/dygraph.min.css dygraph_css)
file(READ ${DYGRAPHS}/dygraph.min.js dygraph_js)
foreach(part dygraph_css dygraph_js page_css page_js)
    string(REGEX REPLACE "/[*/]# sourceMappingURL=[^\n]*" "" text "${${part}}")
    string(REPLACE "@${part}@" "${text}" page "${page}")
endforeach()

string(HEX "${page}" hex)
string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${hex}")
file(WRITE ${OUTPUT} "const char report_page_text[] = {\n${bytes} 0};\n")
