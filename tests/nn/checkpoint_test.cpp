#include <reel/autograd.h>
#include <reel/optim.h>

#include <cmath>
#include <random>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

struct Net {
  nn::Conv2d conv{2, 2, 2};
  nn::BatchNorm2d bn{2};
  nn::Buffer mask{tensor({true, false})};
};

struct Pair {
  nn::Parameter a{zeros({2})}, b{zeros({2})};
};

Pair make_tied() {
  Pair pair;
  pair.b = pair.a;
  return pair;
}

}  // namespace

DEVICE_TEST("a checkpoint restores parameters and buffers") {
  const TempDir dir;
  const Net saved;
  saved.bn(randn({4, 2, 3, 3}));
  save(dir / "net", saved);
  check_same(load_safetensors(dir / "net"), nn::state_dict(saved));

  Net loaded;
  load(std::filesystem::path(dir.path()) / "net", loaded);
  check_same(nn::state_dict(loaded), nn::state_dict(saved));
  CHECK(loaded.conv.weight.is_channels_last());
}

MODE_TEST("optimizers and compiled steps carry on after a load") {
  const TempDir dir;
  Pair pair;
  save(dir / "pair", pair);
  optim::SGD optimizer{nn::parameters(pair), {.lr = 1}};
  auto step = mode([&] {
    Tape tape;
    optimizer.step(tape.backward(sum(pair.a)));
  });
  for (int i = 0; i < kCallsToReplay; ++i) step();
  load(dir / "pair", pair);
  step();
  CHECK_SAME(pair.a, tensor({-1.f, -1.f}));
}

DEVICE_TEST("loading converts between floating dtypes, unless values overflow") {
  const TempDir dir;
  Pair pair;
  nn::to(pair, DType::f16);
  save_safetensors(dir / "fits",
                   {{"a", tensor({0.5, -2.0}, {.dtype = DType::f64})}, {"b", tensor({3.f, INFINITY}).to(DType::bf16)}});
  load(dir / "fits", pair);
  check_same(nn::state_dict(pair),
             {{"a", tensor({0.5, -2.0}).to(DType::f16)}, {"b", tensor({3.f, INFINITY}).to(DType::f16)}});

  save_safetensors(dir / "large", {{"a", tensor({1.f, 1e6f})}, {"b", zeros({2})}});
  CHECK_ERROR(load(dir / "large", pair), "'a' has values too large for the model's f16");
}

DEVICE_TEST("a mismatch lists every problem and changes nothing") {
  const TempDir dir;
  save_safetensors(dir / "other", {{"conv.weight", zeros({2, 2, 2, 2})},
                                   {"conv.bias", zeros({3})},
                                   {"bn.weight", tensor({1, 2})},
                                   {"bn.num_batches_tracked", tensor(1.f)},
                                   {"fc.weight", zeros({1})}});
  Net net;
  const NamedTensors before = snapshot(net);
  for (const char* problem : {"other' does not match the model", "'conv.bias' has shape [3], but the model has [2]",
                              "'bn.weight' is i64, but the model has f32", "'bn.num_batches_tracked' is f32",
                              "'fc.weight' is unexpected", "'bn.bias' is missing", "'mask' is missing"}) {
    CHECK_ERROR(load(dir / "other", net), problem);
  }
  CHECK_ERROR(nn::load_state_dict(net, {{"mask", {}}}), "'mask' is undefined");
  CHECK_ERROR(nn::load_state_dict(net, {{"mask", net.mask}, {"mask", net.mask}}), "'mask' is given twice");
  check_same(nn::state_dict(net), before);
}

DEVICE_TEST("tied weights are saved under each key, and load from any") {
  const TempDir dir;
  Pair tied = make_tied();
  save(dir / "both", tied);
  CHECK(keys_of(load_safetensors(dir / "both")) == "a b");

  nn::load_state_dict(tied, {{"b", tensor({1.f, 2.f})}});
  CHECK_SAME(tied.a, tensor({1.f, 2.f}));
  CHECK_ERROR(nn::load_state_dict(tied, {{"a", ones({2})}, {"b", zeros({2})}}),
              "'a' and 'b' differ, but they are tied");
  CHECK_ERROR(nn::load_state_dict(tied, {}), "'a' is missing");
  CHECK_SAME(tied.a, tensor({1.f, 2.f}));

  const Tensor diverged = tensor({NAN, 3.f});
  nn::load_state_dict(tied, {{"a", diverged}, {"b", diverged}});
  CHECK_SAME(tied.a, diverged);
}

DEVICE_TEST("a model loads its own tensors under other keys") {
  Pair pair{.a = nn::Parameter{ones({2})}};
  nn::load_state_dict(pair, {{"a", pair.b}, {"b", pair.a}});
  check_same(nn::state_dict(pair), {{"a", zeros({2})}, {"b", ones({2})}});
}

TEST_CASE("a damaged checkpoint loads whole, or throws and changes nothing") {
  const TempDir dir;
  save(dir / "net", Net{});
  const std::string original = read_bytes(dir / "net");
  const std::string_view syntax = "0123456789-.e[]{},:\"\\ ";
  std::mt19937 random{1};
  int refused = 0;
  constexpr int kTrials = 600;

  for (int trial = 0; trial < kTrials; ++trial) {
    std::string bytes = original;
    const std::size_t at = random() % bytes.size();
    switch (trial % 5) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes[at] = syntax[random() % syntax.size()]; break;
      case 2: bytes.resize(at); break;
      case 3: bytes.replace(at, 8, original.substr(random() % original.size(), 8)); break;
      default: bytes.insert(at, 1, syntax[random() % syntax.size()]);
    }
    write_bytes(dir / "damaged", bytes);
    INFO("trial ", trial);

    Net net;
    const NamedTensors before = snapshot(net);
    try {
      load(dir / "damaged", net);
      check_same(nn::state_dict(net), load_safetensors(dir / "damaged"));
    } catch (const Error&) {
      ++refused;
      check_same(nn::state_dict(net), before);
    }
  }
  // Damage to the values themselves cannot be seen.
  CHECK(refused > kTrials / 2);
  CHECK(refused < kTrials);
}
