reel_add_test(spatial DEPS reel::nn reel::optim)
