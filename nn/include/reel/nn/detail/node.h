#pragma once

#include <reel/nn/state.h>

#include <cstddef>
#include <string_view>

// The type-erased side of reflection. Templates only name a model's members; the library does the rest.
namespace reel::nn::detail {

class Walker;

/// A model, or a member of one.
struct Node {
  void* address;
  void (*walk)(void* address, Walker& walker);
};

/// Reports the state of the `T` at `address`, and visits its members.
template <class T>
void walk(void* address, Walker& walker);

/// A copy of `source` that still has the same parameters and buffers.
template <class T>
std::remove_const_t<T> shallow_copy(T& source);

template <class T>
Node node_of(T& member) {
  return {const_cast<std::remove_const_t<T>*>(std::addressof(member)), &walk<T>};
}

/// An empty name adds nothing to the path.
void visit_named(Walker& walker, std::string_view name, Node member);
/// The name is the last identifier in `spelling`.
void visit_spelled(Walker& walker, const char* spelling, Node member);
void visit_element(Walker& walker, std::size_t index, Node element);

void report(Walker& walker, Parameter& parameter);
void report(Walker& walker, ParameterDict& parameters);
void report(Walker& walker, Buffer& buffer);
void report(Walker& walker, Mode& mode);

}  // namespace reel::nn::detail
