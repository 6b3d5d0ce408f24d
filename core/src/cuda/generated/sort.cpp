#include "ops/sort.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

constexpr std::int64_t kDigits = 256;
constexpr std::int64_t kTileElements = 16 * kBlockThreads;
/// Selecting pays where it keeps this share of a tile at most.
constexpr std::int64_t kMostSelected = kTileElements / 2;

/// Values, and the positions that they came from.
struct Elements {
  void* values;
  void* origins;
};

/// What the two ways of sorting share: the sizes, and two sets of elements in the workspace, to write to in turn.
class SortKernel : public GeneratedKernel {
 protected:
  SortKernel(const Access& x, const ops::Sort& op)
      : GeneratedKernel(op.name()),
        length_(x.shape.back()),
        rows_(numel(x.shape) / length_),
        wanted_(op.count),
        passes_(std::max<std::int64_t>(ceil_div(op.key_bits, 8), 1)),
        descending_(op.descending),
        position_bytes_(length_ < (1 << 30) - kTileElements ? 4 : 8),
        dtype_(x.dtype) {}

  /// A status takes two bits of a position. The wide type is the one that CUDA's atomics have.
  [[nodiscard]] std::string types() const {
    return fmt::format("{}, {}", element_type(dtype_), position_bytes_ == 4 ? "u32" : "unsigned long long");
  }

  /// Makes room for up to two sets of rows of `length`, after the first `reserved` bytes.
  void reserve(std::int64_t reserved, std::int64_t sets, std::int64_t length) {
    first_set_ = round_up(reserved, kVectorBytes);
    values_bytes_ = round_up(rows_ * length * size_of(dtype_), kVectorBytes);
    set_bytes_ = values_bytes_ + round_up(rows_ * length * position_bytes_, kVectorBytes);
    set_workspace_bytes(first_set_ + std::min<std::int64_t>(sets, 2) * set_bytes_);
  }

  [[nodiscard]] Elements set(std::byte* workspace, std::int64_t turn) const {
    std::byte* start = workspace + first_set_ + turn % 2 * set_bytes_;
    return {start, start + values_bytes_};
  }

  std::int64_t length_;
  std::int64_t rows_;
  std::int64_t wanted_;
  std::int64_t passes_;
  std::int64_t descending_;
  std::int64_t position_bytes_;

 private:
  DType dtype_;
  std::int64_t first_set_ = 0;
  std::int64_t values_bytes_ = 0;
  std::int64_t set_bytes_ = 0;
};

class ShortSortKernel final : public SortKernel {
 public:
  ShortSortKernel(const Access& x, const ops::Sort& op) : SortKernel(x, op), lengths_{length_} {
    constexpr std::int64_t kWorthSelecting = 1024;
    for (std::int64_t length = length_; length > kTileElements || length >= std::max(kWorthSelecting, 4 * wanted_);) {
      length = length / kTileElements * wanted_ + std::min(length % kTileElements, wanted_);
      lengths_.push_back(length);
    }
    if (lengths_.size() > 1) reserve(0, std::ssize(lengths_) - 1, lengths_[1]);

    // Fuller tiles are less work in all, but a few of them take longer than many that are nearly empty.
    constexpr std::int64_t kEnoughBlocks = 256;
    const std::int64_t length = lengths_.back();
    rows_per_tile_ = std::clamp<std::int64_t>(rows_ / kEnoughBlocks, 1, std::min(kTileElements / length, kDigits));
    std::vector<Entry> entries{{name(), "sort()"}};
    if (lengths_.size() > 1) entries.push_back({name() + "_select", "select()"});
    define("sort_short.cuh", fmt::format("ShortSortKernel<{}>", types()), entries);
  }

 private:
  void run(Arguments arguments, std::byte* workspace) const override {
    Elements from{arguments[0].data, nullptr};
    const auto launch = [&](std::size_t entry, std::int64_t blocks, const Elements& to, std::int64_t length,
                            std::int64_t ratio, std::int64_t kept) {
      Fields fields;
      fields.add(from.values, from.origins, to.values, to.origins, rows_, length, wanted_, passes_, descending_, ratio,
                 kept);
      launch_entry(entry, dim3(blocks), dim3(kBlockThreads), fields);
      from = to;
    };
    for (std::int64_t round = 0; round + 1 < std::ssize(lengths_); ++round) {
      const std::int64_t tiles = ceil_div(lengths_[round], kTileElements);
      launch(1, rows_ * tiles, set(workspace, round), lengths_[round], tiles, lengths_[round + 1]);
    }
    launch(0, ceil_div(rows_, rows_per_tile_), {arguments[1].data, arguments[2].data}, lengths_.back(), rows_per_tile_,
           wanted_);
  }

  /// Of the rows, and of what each round of selecting leaves of them.
  std::vector<std::int64_t> lengths_;
  std::int64_t rows_per_tile_ = 1;
};

class LongSortKernel final : public SortKernel {
 public:
  LongSortKernel(const Access& x, const ops::Sort& op)
      : SortKernel(x, op),
        tiles_(ceil_div(length_, kTileElements)),
        counters_bytes_(rows_ * kDigits * position_bytes_) {
    reserve(zeroed_bytes(), passes_ - 1, length_);
    define("sort_long.cuh", fmt::format("LongSortKernel<{}>", types()),
           {{name() + "_count", "count()"}, {name(), "move()"}});
  }

 private:
  static constexpr std::int64_t kTilesPerCount = 4;

  /// The totals, and then the statuses of each pass.
  [[nodiscard]] std::int64_t zeroed_bytes() const { return passes_ * (1 + tiles_) * counters_bytes_; }

  void run(Arguments arguments, std::byte* workspace) const override {
    check(cudaMemsetAsync(workspace, 0, zeroed_bytes(), Context::get().stream()), "cudaMemset");
    Elements from{arguments[0].data, nullptr};
    const auto launch = [&](std::size_t entry, std::int64_t blocks, const Elements& to, std::int64_t pass) {
      Fields fields;
      fields.add(from.values, from.origins, to.values, to.origins, workspace,
                 workspace + (passes_ + pass * tiles_) * counters_bytes_, length_,
                 pass + 1 == passes_ ? wanted_ : length_, blocks, pass, passes_, descending_);
      launch_entry(entry, dim3(rows_ * blocks), dim3(kBlockThreads), fields);
      from = to;
    };
    launch(0, ceil_div(tiles_, kTilesPerCount), from, 0);
    for (std::int64_t pass = 0; pass + 1 < passes_; ++pass) launch(1, tiles_, set(workspace, pass), pass);
    launch(1, tiles_, {arguments[1].data, arguments[2].data}, passes_ - 1);
  }

  std::int64_t tiles_;
  /// Of one counter for each row and digit.
  std::int64_t counters_bytes_;
};

class SearchKernel final : public GeneratedKernel {
 public:
  SearchKernel(const Instruction& instruction, bool right)
      : GeneratedKernel(instruction.op.name()), count_(numel(instruction.operands[1].shape)), right_(right) {
    const Access& sorted = instruction.operands[0];
    length_ = sorted.shape.back();
    values_per_row_ = sorted.shape.size() == 1 ? count_ : instruction.operands[1].shape.back();
    define("search.cuh", fmt::format("SearchKernel<{}, {}>", element_type(sorted.dtype), index_type(instruction)),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data, arguments[2].data, count_, length_, values_per_row_, right_);
    launch_threads(count_, fields);
  }

  std::int64_t count_;
  std::int64_t right_;
  std::int64_t length_ = 0;
  std::int64_t values_per_row_ = 0;
};

}  // namespace

GeneratedKernelPtr sort_kernel(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<ops::SearchSorted>())
    return std::make_shared<SearchKernel>(instruction, op->right);
  const auto* op = instruction.op.as<ops::Sort>();
  if (op == nullptr) return nullptr;
  const Access& x = instruction.operands[0];
  if (x.shape.back() <= kTileElements || op->count <= kMostSelected) return std::make_shared<ShortSortKernel>(x, *op);
  return std::make_shared<LongSortKernel>(x, *op);
}

}  // namespace reel::cuda
