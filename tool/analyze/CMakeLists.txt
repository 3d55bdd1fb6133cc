pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
find_library(LIBCSV csv REQUIRED)
find_program(RE2C re2c REQUIRED)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(OUTPUT grammar.c
                   COMMAND ${RE2C} --bit-vectors --no-version --no-generation-date
                           -o grammar.c ${here}/read/grammar.re
                   DEPENDS read/grammar.re VERBATIM)
file(GLOB page_files CONFIGURE_DEPENDS show/page/*)
add_custom_command(OUTPUT page.c
                   COMMAND ${CMAKE_COMMAND} -DPAGE=${here}/show/page -DOUTPUT=page.c
                           -P ${here}/embed_page.cmake
                   DEPENDS embed_page.cmake ${page_files} VERBATIM)

add_library(tenure_analyze STATIC
    command.c fail_if.c options.c support.c watch.c
    model/event.c model/ids.c model/journal.c model/jvm.c model/log.c model/names.c model/replay.c
    model/transcript.c
    read/bytes.c read/export.c read/export_csv.c read/export_json.c read/fields.c read/follow.c
    read/input.c read/legacy.c read/lines.c read/parser.c read/recorder.c read/relay.c read/rows.c
    read/unified.c read/unwrap.c grammar.c
    study/advice.c study/causes.c study/cycles.c study/evidence.c study/findings.c study/flags.c
    study/live.c study/plan.c study/remedies.c study/summary.c study/symptoms.c study/trend.c
    study/window.c
    show/builder.c show/comparison.c show/diagnosis.c show/figures.c show/screen.c
    show/csv.c show/explain.c show/report.c show/text.c
    show/html.c show/html_details.c show/html_events.c show/html_lines.c show/html_ranking.c
    show/html_table.c page.c)
if(TENURE_SANITIZE) # optimising the instrumented lexer takes over a minute
    set_source_files_properties(grammar.c PROPERTIES COMPILE_OPTIONS -O0)
endif()
target_include_directories(tenure_analyze PUBLIC . PRIVATE ..)
target_link_libraries(tenure_analyze PUBLIC PkgConfig::JSONC PkgConfig::LIBARCHIVE PkgConfig::ZLIB
                      resolv m)
target_link_libraries(tenure_analyze PRIVATE ${LIBCSV} Threads::Threads)
target_link_libraries(tenure_tool PRIVATE $<LINK_ONLY:tenure_analyze>)
