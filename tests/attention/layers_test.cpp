// Compares with the file that make_fixture.py wrote.
#include <reel/autograd.h>
#include <reel/nn.h>

#include <cmath>
#include <map>

#include "support/testing.h"

namespace reel::testing {
namespace {

class Reference {
 public:
  Reference() {
    for (const auto& [key, tensor] : load_safetensors(fixture_path("attention/layers.safetensors"))) {
      tensors_[key] = tensor.to(default_device());
    }
  }

  const Tensor& operator[](const std::string& key) const { return tensors_.at(key); }

  /// Loads PyTorch's state, and compares the output and the gradients, in PyTorch's order of parameters.
  template <class Layer, class Run>
  void check(const std::string& name, Layer layer, const Run& run) const {
    INFO(name);
    NamedTensors state;
    for (const auto& [key, tensor] : tensors_) {
      if (key.starts_with(name + '.')) state.emplace_back(key.substr(name.size() + 1), tensor);
    }
    nn::load_state_dict(layer, state);
    const Layer copy = nn::clone(layer);
    Tape tape;
    const Tensor output = run(copy);
    const Gradients gradients = tape.backward(sum(sin(output)));
    Tensors joined;
    for (const ParameterRef& parameter : nn::parameters(copy)) joined.push_back(gradients[parameter].flatten());
    CHECK_CLOSE_TOL(output, (*this)[name], 1e-4);
    CHECK_CLOSE_TOL(cat(joined), (*this)[name + " gradients"], 1e-4);
  }

 private:
  std::map<std::string, Tensor> tensors_;
};

DEVICE_TEST("MultiheadAttention matches PyTorch") {
  using Layer = nn::MultiheadAttention;
  const Reference torch;
  const Tensor &x = torch["x"], &memory = torch["memory"], &padding = torch["padding"];
  torch.check("self", Layer{8, 2}, [&](const Layer& f) { return f(x, x, x, {.is_causal = true}); });
  torch.check("cross", Layer{8, 2}, [&](const Layer& f) { return f(x, memory, memory, {padding, torch["bias"]}); });
  torch.check("unbatched", Layer{8, 4, {.bias = false}}, [&](const Layer& f) {
    return f(x.select(1, 1), memory.select(1, 1), memory.select(1, 0), {padding[1]});
  });
  torch.check("narrow", Layer{8, 2, {.vdim = 6}}, [&](const Layer& f) { return f(x, memory, torch["narrow input"]); });
  torch.check("appended", Layer{8, 2, {.add_bias_kv = true, .add_zero_attn = true}},
              [&](const Layer& f) { return f(x, x, x, {.is_causal = true}); });
  torch.check("weights", Layer{8, 2}, [&](const Layer& f) {
    const auto [output, weights] = f.with_weights(x, memory, memory, {padding});
    return cat({output.flatten(), weights.flatten()});
  });
}

DEVICE_TEST("the transformer layers match PyTorch") {
  const Reference torch;
  const Tensor &memory = torch["memory"], &padding = torch["padding"];
  const nn::TransformerLayerOptions pre_norm{.dim_feedforward = 4,
                                             .dropout = 0,
                                             .activation = nn::GELU{},
                                             .batch_first = true,
                                             .norm_first = true,
                                             .bias = false};
  torch.check("encoder", nn::TransformerEncoder{{8, 2, pre_norm}, 2},
              [&](const auto& f) { return f(memory.transpose(0, 1), {padding}); });
  torch.check("transformer",
              nn::Transformer{8, 2, {1, 2, {.dim_feedforward = 4, .dropout = 0, .layer_norm_eps = 0.01}}},
              [&](const auto& f) {
                return f(memory, torch["x"], {.src = {padding}, .tgt = {.is_causal = true}, .memory = {padding}});
              });
}

DEVICE_TEST("a transformer drops in training alone") {
  nn::TransformerEncoderLayer layer{8, 2, {.dim_feedforward = 16, .dropout = 0.5}};
  const Tensor x = randn({5, 2, 8});
  CHECK_FALSE(allclose(layer(x), layer(x)));
  nn::eval(layer);
  CHECK_CLOSE(layer(x), layer(x));
}

TEST_CASE("attention layers name an invalid option or shape") {
  const nn::MultiheadAttention layer{8, 2};
  const Tensor x = ones({3, 2, 8});
  CHECK_ERROR(nn::MultiheadAttention(8, 3), "does not divide");
  CHECK_ERROR(nn::TransformerEncoderLayer(8, 2, {.dim_feedforward = 0}), "dim_feedforward");
  CHECK_ERROR(nn::Transformer(8, 2, {.num_encoder_layers = 0}), "num_layers");
  CHECK_ERROR(layer(x, x, ones({3, 2, 7})), "[keys, batch, 8]");
  CHECK_ERROR(layer(x, x, x, {.key_padding_mask = ones({3, 2})}), "must be [2, 3]");
  CHECK_ERROR(layer(x, x, x, {.attn_mask = ones({3, 3}, {.dtype = DType::i64})}), "bool or floating");
}

}  // namespace
}  // namespace reel::testing
