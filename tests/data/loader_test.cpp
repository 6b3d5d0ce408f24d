#include <reel/autograd.h>
#include <reel/data.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "support/testing.h"

namespace reel::testing {
namespace {

using Order = std::vector<std::int64_t>;

static_assert(std::input_iterator<data::Loader::Iterator>);
static_assert(std::sentinel_for<data::Loader::End, data::Loader::Iterator>);

/// Sample i is the input 10 i and the target i.
data::Dataset numbers(std::int64_t count) {
  const Tensor targets = arange(count, {.device = Device::cpu});
  return {(targets * 10.0).unsqueeze(1), targets};
}

Order next_epoch(data::Loader& loader) {
  Order order;
  for (auto [inputs, targets] : loader) {
    CHECK_SAME(inputs, targets.unsqueeze(1) * 10);
    for (const std::int64_t target : targets.to_vector<std::int64_t>()) order.push_back(target);
  }
  return order;
}

Order first_epoch(const data::LoaderOptions& options) {
  data::Loader loader{numbers(40), options};
  return next_epoch(loader);
}

DEVICE_TEST("a loader keeps the order and the short last batch by default") {
  data::Loader loader{numbers(5), {.batch_size = 2}};
  CHECK(loader.size() == 3);
  std::vector<Order> batches;
  for (auto [inputs, targets] : loader) {
    CHECK(inputs.device() == default_device());
    CHECK(targets.device() == default_device());
    batches.push_back(targets.to_vector<std::int64_t>());
  }
  CHECK(batches == std::vector<Order>{{0, 1}, {2, 3}, {4}});
}

DEVICE_TEST("size() counts the batches that an epoch gives") {
  struct Case {
    std::int64_t samples, batch_size;
    bool drop_last;
    std::int64_t batches, delivered;
  };
  for (const Case& c : {Case{6, 2, false, 3, 6}, Case{6, 2, true, 3, 6}, Case{7, 2, true, 3, 6}, Case{3, 9, true, 0, 0},
                        Case{3, INT64_MAX, false, 1, 3}, Case{0, 2, false, 0, 0}, Case{1, 1, false, 1, 1}}) {
    data::Loader loader{numbers(c.samples), {.batch_size = c.batch_size, .shuffle = true, .drop_last = c.drop_last}};
    CHECK(loader.size() == c.batches);
    CHECK(std::ranges::distance(loader) == c.batches);
    CHECK(std::ssize(next_epoch(loader)) == c.delivered);
  }
}

DEVICE_TEST("each shuffled epoch has every sample once, in a new order") {
  const Order all = arange(103).to_vector<std::int64_t>();
  data::Loader loader{numbers(103), {.batch_size = 16, .shuffle = true}};
  std::set<Order> orders{all};
  for (int epoch = 0; epoch < 4; ++epoch) {
    const Order order = next_epoch(loader);
    CHECK(std::ranges::is_permutation(order, all));
    CHECK(orders.insert(order).second);
  }
}

DEVICE_TEST("the order depends on the seed and the epoch alone") {
  data::Loader undisturbed{numbers(40), {.batch_size = 8, .shuffle = true, .seed = 5, .device = Device::cpu}};
  data::Loader disturbed{numbers(40), {.batch_size = 7, .shuffle = true, .seed = 5}};
  const Order first = next_epoch(undisturbed);
  const Order second = next_epoch(undisturbed);

  for (auto [inputs, targets] : disturbed) {
    CHECK(targets.to_vector<std::int64_t>() == Order(first.begin(), first.begin() + 7));
    manual_seed(99);
    static_cast<void>(rand({3}));
    break;
  }
  CHECK(next_epoch(disturbed) == second);
  CHECK(first_epoch({.batch_size = 8, .shuffle = true, .seed = 6}) != first);
}

DEVICE_TEST("manual_seed governs a loader without a seed") {
  const data::LoaderOptions options{.batch_size = 8, .shuffle = true};
  manual_seed(3);
  const Order first = first_epoch(options);
  CHECK(first_epoch(options) != first);
  manual_seed(3);
  first_epoch({.batch_size = 8});  // These two take nothing from the default generator.
  first_epoch({.batch_size = 8, .shuffle = true, .seed = 1});
  CHECK(first_epoch(options) == first);
}

DEVICE_TEST("batches belong to the caller") {
  const data::Dataset set = numbers(4);
  for (const std::int64_t batch_size : {2, 4}) {
    data::Loader loader{set, {.batch_size = batch_size}};
    for (auto [inputs, targets] : loader) {
      inputs.fill_(-1);
      targets.fill_(-1);
    }
    const data::Batch kept = *loader.begin();
    CHECK(next_epoch(loader) == Order{0, 1, 2, 3});
    CHECK_SAME(kept.targets, arange(batch_size));
    CHECK_SAME(set.targets(), arange(4));
  }
}

DEVICE_TEST("an epoch outlives its data set, its loader and later epochs") {
  const data::LoaderOptions options{.batch_size = 40, .shuffle = true, .seed = 1};
  const auto first = [&] {
    data::Loader loader{numbers(40), options};
    auto iterator = loader.begin();
    loader.begin();
    return iterator;
  }();
  CHECK((*first).targets.to_vector<std::int64_t>() == first_epoch(options));
}

DEVICE_TEST("an upload is not overwritten by the next one while the device is busy") {
  const auto upload = [](float value) {
    const Tensor host = full({64, 4096}, value, {.device = Device::cpu});
    return data::Loader{{host, host}, {.batch_size = 64}};  // The host memory is free for reuse on return.
  };
  if (default_device() == Device::cuda) {
    const Tensor large = zeros({4096, 4096});
    for (int i = 0; i < 20; ++i) static_cast<void>(matmul(large, large));
  }
  data::Loader first = upload(1);
  data::Loader second = upload(2);
  CHECK_SAME((*first.begin()).inputs, ones({64, 4096}));
  CHECK_SAME((*second.begin()).inputs, full({64, 4096}, 2.0));
}

MODE_TEST("a loader gives the same batches inside a tape, autocast and a step") {
  const Tensor images = rand({22, 3, 4, 5});
  const data::Dataset set{images, arange(22), {.normalization = data::Normalization{.mean = {0.1, 0.2, 0.3}}}};
  const data::LoaderOptions options{.batch_size = 4, .shuffle = true, .seed = 1, .crop = {.padding = 1}, .flip = true};
  data::Loader outside{set, options};
  data::Loader inside{set, options};
  const auto within_scopes = [&](const auto& action) {
    Tape tape;
    tape.watch(images);
    const Autocast autocast{DType::bf16};
    std::vector<data::Batch> batches = action();
    CHECK_FALSE(tape.tracks(batches.front().inputs));
    return batches;
  };
  const auto check_next_epoch = [&](const std::vector<data::Batch>& batches) {
    std::size_t index = 0;
    for (auto [inputs, targets] : outside) {
      CHECK(batches.at(index).inputs.dtype() == DType::f32);
      CHECK_CLOSE(batches.at(index).inputs, inputs);
      CHECK_SAME(batches.at(index++).targets, targets);
    }
  };

  const auto whole_epoch = mode([&] {
    return within_scopes([&] {
      std::vector<data::Batch> batches;
      for (const data::Batch& batch : inside) batches.push_back(batch);
      return batches;
    });
  });
  for (int epoch = 0; epoch < kCallsToReplay; ++epoch) check_next_epoch(whole_epoch());

  const auto one_batch =
      mode([&](const data::Loader::Iterator& at) { return within_scopes([&] { return std::vector{*at}; }).front(); });
  for (int epoch = 0; epoch < kCallsToReplay; ++epoch) {
    std::vector<data::Batch> batches;
    for (auto at = inside.begin(); at != data::Loader::end(); ++at) batches.push_back(one_batch(at));
    check_next_epoch(batches);
  }
}

TEST_CASE("a loader refuses a batch size below 1, and a batch past the end") {
  CHECK_ERROR(data::Loader(numbers(4), {.batch_size = 0}), "batch_size is 0, but must be at least 1");
  CHECK_ERROR(data::Loader(numbers(4), {.batch_size = -2}), "batch_size is -2");
  CHECK_ERROR(*++data::Loader(numbers(4), {.batch_size = 4}).begin(), "asked for batch 2, but the epoch has only 1");
}

DEVICE_TEST("a data set too large for the device is an error that the program survives") {
  const Tensor huge = zeros({1, 1}).expand({std::int64_t{1} << 28, std::int64_t{1} << 20});
  const data::Dataset set{huge, huge};
  CHECK_THROWS_AS(data::Loader{set}, OutOfMemory);
  CHECK_ERROR(data::Loader{set}, "MiB with its targets) does not fit on");
  CHECK(first_epoch({.batch_size = 8}).size() == 40);
}

}  // namespace
}  // namespace reel::testing
