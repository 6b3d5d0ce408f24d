reel_add_test(norms DEPS reel::nn reel::optim)
