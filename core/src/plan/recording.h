#pragma once

#include <reel/internal/id_map.h>
#include <reel/internal/tensor_impl.h>

#include <memory>
#include <vector>

#include "plan/program.h"

namespace reel::plan {

/// Ops that have been asked for but not run, in two parts: a key that says what is done, without any address or
/// number, and the storages and numbers that it is done to this time.
class Recording {
 public:
  struct Binding {
    std::shared_ptr<Storage> storage;
    /// Offsets in the key count from here, near the first use, so that a view may move along its storage.
    std::int64_t origin = 0;
    /// Whether the recording makes this storage.
    bool made_here = false;

    [[nodiscard]] std::byte* address() const { return storage->data() + origin; }
  };

  struct Number {
    std::int64_t bits;
    std::uint64_t tensor_id;
  };

  void start(Device device);
  void clear();

  /// Adds a storage that has no memory: one that the recording makes, or a stand-in for one to be given later.
  std::size_t declare(std::shared_ptr<Storage> storage, bool made_here);
  void append(const Op& op, Inputs inputs, Inputs targets, Inputs results);
  /// Ends the recording, adding to the key which of its results still have handles.
  void seal();

  [[nodiscard]] Program program() const;

  [[nodiscard]] bool empty() const { return bindings_.empty(); }
  [[nodiscard]] std::size_t op_count() const { return op_count_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] std::int32_t slot_of(const Storage& storage) const { return slots_.find(storage.id()); }
  [[nodiscard]] const std::vector<Binding>& bindings() const { return bindings_; }
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }

 private:
  void append_operand(const TensorImpl& tensor);

  Device device_ = Device::cpu;
  Key key_;
  std::size_t op_count_ = 0;
  IdMap slots_;
  std::vector<Binding> bindings_;
  std::vector<Number> numbers_;
};

}  // namespace reel::plan
