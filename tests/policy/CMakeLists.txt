add_executable(policy_sizer_test sizer_test.c simulation.c)
target_link_libraries(policy_sizer_test PRIVATE tenure_internals PkgConfig::CMOCKA)
add_test(NAME policy.sizer COMMAND policy_sizer_test)
