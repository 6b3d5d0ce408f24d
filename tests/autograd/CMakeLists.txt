reel_add_test(autograd DEPS reel::nn reel::optim)
