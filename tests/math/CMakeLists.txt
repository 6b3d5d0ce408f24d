reel_add_test(math DEPS reel::nn reel::optim)
