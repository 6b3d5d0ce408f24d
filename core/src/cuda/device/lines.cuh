#pragma once

#include "cuda/device/walk.cuh"

// What the kernels share that reduce lines of a tensor: norms, softmax and the losses over classes. A team of threads
// takes each line. No step uses atomics, so results repeat bit for bit.
namespace reel::element {

/// The host's `LineGrid`: a dense tensor as [outer, length, inner], whose lines run along the middle dimension.
/// Each blockIdx.y takes a part of every line.
struct LineGrid {
  i64 outer, length, inner;
  i64 lane_bits;
  i64 part_length;
};

template <int kCount, class Function>
inline void unrolled(Function function) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) function(i);
}

template <int kWidth, class T>
inline Pack<T, kWidth> load_pack(const T* address) {
  return *reinterpret_cast<const Pack<T, kWidth>*>(address);
}

/// The pack at `position`, or copies of `absent` if there are no `values`.
template <int kWidth, class T>
inline Pack<T, kWidth> load_pack_or(const T* values, u32 position, f32 absent) {
  if (values != nullptr) return load_pack<kWidth>(values + position);
  Pack<T, kWidth> pack;
  unrolled<kWidth>([&](int i) { pack.lanes[i] = convert<T>(absent); });
  return pack;
}

struct Add {
  template <class T>
  T operator()(T a, T b) const {
    return a + b;
  }
};

/// It passes over NaN.
struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    return ::fmax(a, b);
  }
};

/// Merges the values of the threads whose numbers differ by multiples of `step` within an aligned run of `span`, both
/// powers of two. Each of them gets the same results. The whole block must call it.
template <class Merge, class T, int kCount>
inline void merge_threads(T (&values)[kCount], u32 step, u32 span) {
  constexpr u32 kWarp = 32;
  for (; step < span && step < kWarp; step *= 2) {
    unrolled<kCount>([&](int i) { values[i] = Merge()(values[i], __shfl_xor_sync(~0U, values[i], step)); });
  }
  if (step >= span) return;
  __shared__ T shared[kCount][kBlockThreads];
  __syncthreads();  // An earlier call may still be reading.
  unrolled<kCount>([&](int i) { shared[i][threadIdx.x] = values[i]; });
  __syncthreads();
  const u32 first = threadIdx.x & ~(span - step);
  unrolled<kCount>([&](int i) { values[i] = shared[i][first]; });
  for (u32 other = first + step; other < first + span; other += step) {
    unrolled<kCount>([&](int i) { values[i] = Merge()(values[i], shared[i][other]); });
  }
}

/// A thread's place in its team. Neighbouring threads always touch neighbouring memory. If `kAcross`, they are in
/// different teams, and a pack holds `kWidth` lines; otherwise `inner` is 1, and a pack is a stretch of one line.
template <int kWidth, bool kAcross>
struct Seat {
  static constexpr int kLines = kAcross ? kWidth : 1;
  static constexpr int kSteps = kAcross ? 1 : kWidth;

  u32 lanes, lane;
  /// A thread without a line sits at line 0 and has no positions, since it must still reach the barriers.
  bool active;
  /// Counted in [outer, inner].
  u32 line;
  /// The thread's positions on the line are `first`, `first + step`, ..., below `end`.
  u32 first, step, end;
  i64 origin, stride;

  explicit Seat(const LineGrid& grid, u32 block = blockIdx.x, u32 part = blockIdx.y) : lanes(1U << grid.lane_bits) {
    const u32 teams = kBlockThreads >> grid.lane_bits;
    if constexpr (kAcross) {
      const u32 inner = grid.inner;
      const u32 blocks = (inner + teams * kWidth - 1) / (teams * kWidth);
      const u32 outer = block / blocks;
      const u32 column = ((block - outer * blocks) * teams + (threadIdx.x & (teams - 1))) * kWidth;
      lane = (threadIdx.x << grid.lane_bits) / kBlockThreads;
      active = column < inner;
      line = active ? outer * inner + column : 0;
      origin = active ? outer * grid.length * inner + column : 0;
      stride = inner;
    } else {
      const i64 wanted = static_cast<i64>(block) * teams + (threadIdx.x >> grid.lane_bits);
      lane = threadIdx.x & (lanes - 1);
      active = wanted < grid.outer;
      line = active ? wanted : 0;
      origin = line * grid.length;
      stride = 1;
    }
    const u32 begin = part * static_cast<u32>(grid.part_length);
    first = begin + lane * kSteps;
    step = lanes * kSteps;
    end = active ? ::min(begin + static_cast<u32>(grid.part_length), static_cast<u32>(grid.length)) : 0;
  }

  bool leads() const { return active && lane == 0; }

  template <class T>
  Pack<T, kWidth> load(const T* tensor, u32 position) const {
    return load_pack<kWidth>(tensor + origin + position * stride);
  }

  /// Stores a pack of `value(i)`.
  template <class T, class Function>
  void store(T* tensor, u32 position, Function value) const {
    Pack<T, kWidth> pack;
    unrolled<kWidth>([&](int i) { pack.lanes[i] = convert<T>(value(i)); });
    *reinterpret_cast<Pack<T, kWidth>*>(tensor + origin + position * stride) = pack;
  }

  template <class Merge = Add, class T, int kCount>
  void merge(T (&values)[kCount]) const {
    merge_threads<Merge>(values, kAcross ? kBlockThreads / lanes : 1, kAcross ? kBlockThreads : lanes);
  }

  template <class Merge = Add, class T>
  T merged(T value) const {
    T values[] = {value};
    merge<Merge>(values);
    return values[0];
  }
};

/// Which of a thread's packs a visit is at.
struct Spot {
  u32 position;
  int slot;
};

/// A thread's share of a line: what `load` gives at each of its positions. Up to `kHeld` packs stay in registers
/// between passes; if that is 0, each pass reads the line again.
template <int kHeld, class Load>
class Share {
 public:
  template <class AnySeat>
  Share(const AnySeat& seat, Load load) : first_(seat.first), step_(seat.step), end_(seat.end), load_(load) {
    if constexpr (kHeld > 0) fetch(first_, held_);
  }

  template <class Visit>
  void each(Visit visit) const {
    if constexpr (kHeld > 0) {
      visit_batch(first_, held_, visit);
    } else {
      for (u32 first = first_; first < end_; first += kBatch * step_) {
        Value batch[kBatch];
        fetch(first, batch);
        visit_batch(first, batch, visit);
      }
    }
  }

 private:
  using Value = decltype((*static_cast<const Load*>(nullptr))(0U));
  static constexpr int kBatch = kHeld > 0 ? kHeld : sizeof(Value) >= 16 ? 4 : 8;

  // Past the end it loads position 0 for nothing: without branches, all the loads are in flight together.
  void fetch(u32 first, Value (&batch)[kBatch]) const {
    unrolled<kBatch>([&](int slot) { batch[slot] = load_(first + slot * step_ < end_ ? first + slot * step_ : 0); });
  }

  template <class Visit>
  void visit_batch(u32 first, const Value (&batch)[kBatch], Visit visit) const {
    unrolled<kBatch>([&](int slot) {
      if (first + slot * step_ < end_) visit(batch[slot], Spot{first + slot * step_, slot});
    });
  }

  u32 first_, step_, end_;
  Load load_;
  Value held_[kBatch];
};

template <int kHeld = 0, class AnySeat, class Load>
inline Share<kHeld, Load> share_of(const AnySeat& seat, Load load) {
  return {seat, load};
}

template <class A, class B>
struct Both {
  A a;
  B b;
};

template <class A, class B>
inline Both<A, B> both(const A& a, const B& b) {
  return {a, b};
}

}  // namespace reel::element
