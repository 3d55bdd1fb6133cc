add_library(test_support STATIC context.c fixture.c objects.c process.c)
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC tenure_static PkgConfig::CMOCKA)
