reel_add_test(windows DEPS reel::nn reel::optim)
