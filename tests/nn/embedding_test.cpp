#include <reel/autograd.h>
#include <reel/nn/embedding.h>
#include <reel/nn/model.h>

#include "support/testing.h"

namespace reel::testing {
namespace {

MODE_TEST("an embedding looks up rows, adds the gradients of repeats, and leaves its padding row alone") {
  const nn::Embedding table{4, 2, {.padding_idx = -1}};
  CHECK(all(table.weight[3] == 0).item<bool>());
  CHECK(nn::parameters(table)[0].name() == "weight");
  table.weight.copy_(arange(8).view({4, 2}));
  const auto step = mode([&](const Tensor& indices) {
    Tape tape;
    const Tensor rows = table(indices);
    return std::pair{rows, tape.backward(sum(rows))[table.weight]};
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const auto [rows, gradient] = step(tensor({{2, 0}, {3, 2}}));
    CHECK_CLOSE(rows, tensor({4.f, 5.f, 0.f, 1.f, 6.f, 7.f, 4.f, 5.f}).view({2, 2, 2}));
    CHECK_CLOSE(gradient, tensor({{1.f, 1.f}, {0.f, 0.f}, {2.f, 2.f}, {0.f, 0.f}}));
  }
  CHECK(table(tensor(1)).shape() == Shape{2});
  CHECK(table(arange(0)).shape() == Shape{0, 2});
}

DEVICE_TEST("an embedding names a bad index") {
  const nn::Embedding table{4, 2};
  CHECK_ERROR(table(tensor({4})), "Embedding: index 4 is out of range for 4 embeddings");
  CHECK_ERROR(table(tensor({1.f})), "i64 or i32 is needed");
  CHECK_ERROR((nn::Embedding{4, 2, {.padding_idx = 4}}), "padding_idx 4 is out of range");
}

}  // namespace
}  // namespace reel::testing
