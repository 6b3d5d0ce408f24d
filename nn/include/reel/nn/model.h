#pragma once

#include <reel/core/safetensors.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

#include <cstdint>

// What can be done to any model: a layer, a plain struct of layers, a class with `fields`, or a container of them.
namespace reel::nn {

/// Refers to a model of any type, for a call that may replace or overwrite its state. Just pass the model.
class ModelRef {
 public:
  template <class Model>
    requires(!std::is_const_v<Model> && !std::same_as<Model, ModelRef>)
  ModelRef(Model& model) : node_(detail::node_of(model)) {}

  /// For Reel's own libraries.
  [[nodiscard]] detail::Node node() const { return node_; }

 private:
  detail::Node node_;
};

/// The same, for a call that only reads.
class ConstModelRef {
 public:
  template <class Model>
  ConstModelRef(const Model& model) : node_(detail::node_of(const_cast<Model&>(model))) {}
  ConstModelRef(ModelRef model) : node_(model.node()) {}

  /// For Reel's own libraries.
  [[nodiscard]] detail::Node node() const { return node_; }

 private:
  detail::Node node_;
};

/// The parameters in order of declaration, frozen ones included. A tied one comes once, under its first path.
ParameterList parameters(ConstModelRef model);

/// The number of elements in all of `parameters(model)`.
std::int64_t parameter_count(ConstModelRef model);

/// The parameters and buffers themselves, not copies, under PyTorch's keys. A tied one comes under each of its paths.
NamedTensors state_dict(ConstModelRef model);

/// Overwrites the model's parameters and buffers in place, converting between floating dtypes and devices.
/// Unless `state` fits the model exactly, throws with a list of all that is wrong and changes nothing.
/// A tied tensor needs only one of its keys.
void load_state_dict(ModelRef model, const NamedTensors& state);

/// Sets every `nn::Mode` in the model, which switches dropout and batch norm.
void train(ModelRef model, bool training = true);
inline void eval(ModelRef model) { train(model, false); }

/// Tapes and optimizers skip frozen parameters. Running statistics follow the mode, frozen or not.
void freeze(ModelRef model);
void unfreeze(ModelRef model);

/// Moves the model's state, and converts its floating part. Ties and frozen flags stay; on an error, all stays.
/// A parameter that changes is replaced by a new one, so make optimizers afterwards: an older one throws.
void to(ModelRef model, Device device);
void to(ModelRef model, DType dtype);
void to(ModelRef model, Device device, DType dtype);

}  // namespace reel::nn
