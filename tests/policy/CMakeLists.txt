add_executable(policy_sizer_test sizer_test.c simulation.c)
target_link_libraries(policy_sizer_test PRIVATE tenure_internals PkgConfig::CMOCKA)
add_test(NAME policy.sizer COMMAND policy_sizer_test)

add_executable(policy_pause_model_test pause_model_test.c)
target_link_libraries(policy_pause_model_test PRIVATE tenure_internals PkgConfig::CMOCKA)
add_test(NAME policy.pause_model COMMAND policy_pause_model_test)
