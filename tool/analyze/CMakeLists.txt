pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
find_program(RE2C re2c REQUIRED)
find_path(DYGRAPHS_DIR dygraph.min.js REQUIRED NO_CMAKE_FIND_ROOT_PATH
          PATHS /usr/share/javascript/dygraphs DOC "The folder with dygraph.min.js and .min.css")

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(OUTPUT grammar.c
                   COMMAND ${RE2C} --bit-vectors --no-version --no-generation-date
                           -o grammar.c ${here}/read/grammar.re
                   DEPENDS read/grammar.re VERBATIM)
add_custom_command(OUTPUT page.c
                   COMMAND ${CMAKE_COMMAND} -DPAGE=${here}/show/page -DDYGRAPHS=${DYGRAPHS_DIR}
                           -DOUTPUT=page.c -P ${here}/embed_page.cmake
                   DEPENDS embed_page.cmake show/page/page.html show/page/page.css
                           show/page/page.js ${DYGRAPHS_DIR}/dygraph.min.js VERBATIM)

add_library(tenure_analyze STATIC
    command.c fail_if.c options.c support.c
    model/event.c model/ids.c model/journal.c model/jvm.c model/log.c model/names.c model/replay.c
    model/transcript.c
    read/fields.c read/input.c read/legacy.c read/lines.c read/parser.c read/recorder.c
    read/unified.c read/unwrap.c grammar.c
    study/advice.c study/causes.c study/cycles.c study/evidence.c study/findings.c study/flags.c
    study/live.c study/plan.c study/remedies.c study/summary.c study/symptoms.c study/trend.c
    study/window.c
    show/builder.c show/diagnosis.c show/screen.c
    show/csv.c show/explain.c show/html.c show/report.c show/text.c page.c)
target_include_directories(tenure_analyze PUBLIC . PRIVATE ..)
target_link_libraries(tenure_analyze PUBLIC PkgConfig::JSONC PkgConfig::LIBARCHIVE PkgConfig::ZLIB m)
target_link_libraries(tenure_tool PRIVATE $<LINK_ONLY:tenure_analyze>)
