reel_add_test(optim SOURCES rules_test.cpp update_test.cpp DEPS reel::optim)
