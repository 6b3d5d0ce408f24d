reel_add_test(compile DEPS reel::nn reel::optim reel::data nlohmann_json::nlohmann_json)

add_test(NAME compile_turned_off COMMAND test_compile "--test-case=REEL_EAGER*")
set_tests_properties(compile_turned_off PROPERTIES ENVIRONMENT REEL_EAGER=1)
