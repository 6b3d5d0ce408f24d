#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/safetensors.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/nn/checkpoint.h>

#include <unordered_map>
#include <unordered_set>

#include "walker.h"

namespace reel {
namespace {

using nn::detail::Slot;

/// Unlike `equal`, this holds for NaN.
bool same_values(const Tensor& a, const Tensor& b) {
  const Tensor other = b.to(a.device());
  return all(logical_or(a == other, logical_and(a != a, other != other))).item<bool>();
}

bool overflows(const Tensor& source, const Tensor& converted) {
  return source.dtype() != converted.dtype() &&
         any(logical_and(isfinite(source), logical_not(isfinite(converted)))).item<bool>();
}

/// Pairs a model's slots with the tensors to load, and notes all that does not fit.
class Matching {
 public:
  Matching(nn::ModelRef model, const NamedTensors& state)
      : slots_(nn::detail::state_of(model.node()).slots), sources_(slots_.size()) {
    std::unordered_map<std::string_view, const Slot*> slot_by_path;
    for (const Slot& slot : slots_) slot_by_path.emplace(slot.path, &slot);

    std::unordered_set<std::string_view> seen;
    for (const auto& [key, tensor] : state) {
      const auto slot = slot_by_path.find(key);
      if (!seen.insert(key).second) {
        note("'{}' is given twice", key);
      } else if (slot == slot_by_path.end()) {
        note("'{}' is unexpected: the model has no such key", key);
      } else {
        match(*slot->second, tensor);
      }
    }
    for (const Slot& slot : slots_) {
      if (sources_[slot.first].slot == nullptr) note("'{}' is missing", slot.path);
    }
  }

  /// One line for each.
  [[nodiscard]] const std::string& problems() const { return problems_; }

  void write() const {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const Tensor& target = slots_[i].tensor();
      if (slots_[i].first == i) target.copy_(sources_[i].values.to(target.device()));
    }
  }

 private:
  struct Source {
    const Slot* slot = nullptr;  ///< The one whose key was given, if any was.
    Tensor values;               ///< In the slot's dtype. Undefined if what was given does not fit.
  };

  template <class... Arguments>
  void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    problems_ += "\n  " + fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  /// `given` in the slot's dtype, or undefined if it does not fit.
  Tensor fit(const Slot& slot, const Tensor& given) {
    const Tensor& target = slot.tensor();
    if (!given.defined()) {
      note("'{}' is undefined", slot.path);
    } else if (given.shape() != target.shape()) {
      note("'{}' has shape {}, but the model has {}", slot.path, given.shape(), target.shape());
    } else if (given.dtype() != target.dtype() && !(is_floating(given.dtype()) && is_floating(target.dtype()))) {
      note("'{}' is {}, but the model has {}", slot.path, given.dtype(), target.dtype());
    } else if (Tensor values = given.to(target.dtype()); overflows(given, values)) {
      note("'{}' has values too large for the model's {}", slot.path, target.dtype());
    } else {
      return values;
    }
    return {};
  }

  void match(const Slot& slot, const Tensor& given) {
    Source& source = sources_[slot.first];
    const Tensor values = fit(slot, given);
    if (values.defined() && source.values.defined() && !same_values(source.values, values)) {
      note("'{}' and '{}' differ, but they are tied in the model", source.slot->path, slot.path);
    }
    source = {.slot = &slot, .values = values};
  }

  std::vector<Slot> slots_;
  std::vector<Source> sources_;  ///< For each slot that is the first to hold its tensor.
  std::string problems_;
};

void load_into(nn::ModelRef model, const NamedTensors& state, std::string_view subject) {
  const Untaped untaped;
  const Matching matching{model, state};
  if (!matching.problems().empty()) fail("{} does not match the model:{}", subject, matching.problems());
  matching.write();
}

}  // namespace

void nn::load_state_dict(ModelRef model, const NamedTensors& state) {
  // The tensors may be the model's own under other keys, which the writes would change before they are read.
  const Untaped untaped;
  NamedTensors copies;
  for (const auto& [key, tensor] : state) copies.emplace_back(key, tensor.defined() ? tensor.clone() : tensor);
  load_into(model, copies, "load_state_dict: the state");
}

void save(const std::string& path, nn::ConstModelRef model) { save_safetensors(path, nn::state_dict(model)); }

void load(const std::string& path, nn::ModelRef model) {
  load_into(model, load_safetensors(path), fmt::format("load: '{}'", path));
}

}  // namespace reel
