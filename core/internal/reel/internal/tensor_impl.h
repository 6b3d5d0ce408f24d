#pragma once

#include <reel/core/tensor.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace reel {

struct Block;

/// Never zero, and never the same twice.
std::uint64_t next_id();

/// The memory behind tensors. While a recording waits to run, its results have storages but no memory.
class Storage {
 public:
  Storage(Device device, std::int64_t bytes) : device_(device), bytes_(bytes) {}
  ~Storage() { release(); }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Does nothing if the storage has its memory already.
  void allocate();
  void release();

  [[nodiscard]] bool allocated() const { return data_ != nullptr || bytes_ == 0; }
  /// Throws if the op that should have filled this storage never ran.
  [[nodiscard]] std::byte* data() const {
    if (!allocated()) throw_not_computed();
    return data_;
  }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t id() const { return id_; }

  /// Counts in-place writes, so that a tape can tell when what it saved has changed.
  [[nodiscard]] std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void note_write() { version_.fetch_add(1, std::memory_order_relaxed); }

  /// Counts writes as they are queued, which under `compile` is later than they are asked for. A plan tells by it
  /// whether what it has derived from the storage still holds.
  [[nodiscard]] std::uint64_t changes() const { return changes_.load(); }
  void note_change() { changes_.fetch_add(1); }

  /// Whether it holds a model's parameters or buffers, which are worth deriving values from ahead of time.
  [[nodiscard]] bool is_model_state() const { return is_model_state_.load(std::memory_order_relaxed); }
  void mark_as_model_state() { is_model_state_.store(true, std::memory_order_relaxed); }

 private:
  [[noreturn]] static void throw_not_computed();

  Device device_;
  std::int64_t bytes_;
  std::uint64_t id_ = next_id();
  std::byte* data_ = nullptr;
  Block* block_ = nullptr;
  std::atomic<std::uint64_t> version_ = 0;
  std::atomic<std::uint64_t> changes_ = 0;
  std::atomic<bool> is_model_state_ = false;
};

struct TensorImpl {
  TensorImpl(const TensorSpec& spec, std::shared_ptr<Storage> storage, std::int64_t offset)
      : spec(spec), storage(std::move(storage)), offset(offset) {}

  TensorSpec spec;
  /// Null for a number: an operand that stays on the host, and that a plan takes as an input.
  std::shared_ptr<Storage> storage;
  /// In bytes.
  std::int64_t offset;
  std::int64_t number_bits = 0;
  std::uint64_t id = next_id();
  bool trainable = false;
};

inline Tensor make_tensor(const TensorSpec& spec, std::shared_ptr<Storage> storage, std::int64_t offset = 0) {
  return Tensor(std::make_shared<TensorImpl>(spec, std::move(storage), offset));
}

/// Another view of the storage of `x`, starting `elements` further on.
inline Tensor make_view(const Tensor& x, const Shape& shape, const Strides& strides, std::int64_t elements = 0) {
  const TensorImpl& base = *x.impl();
  return make_tensor({shape, strides, base.spec.dtype, base.spec.device}, base.storage,
                     base.offset + elements * size_of(base.spec.dtype));
}

inline Tensor number(Scalar value) { return Operand(value).tensor(); }
inline bool is_number(const Tensor& x) { return x.defined() && x.impl()->storage == nullptr; }
Scalar value_of_number(const Tensor& x);
/// Whether `value`, less its fraction, is in the range of an integer type.
bool fits_integer(Scalar value, std::size_t bytes, bool is_signed);
inline std::byte* data_of(const Tensor& x) { return x.impl()->storage->data() + x.impl()->offset; }

}  // namespace reel
