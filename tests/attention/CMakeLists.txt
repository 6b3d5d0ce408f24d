reel_add_test(attention DEPS reel::nn reel::optim)
