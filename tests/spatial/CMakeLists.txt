reel_add_test(spatial DEPS reel::nn reel::data PNG::PNG)
