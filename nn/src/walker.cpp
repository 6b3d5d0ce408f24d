#include "walker.h"

#include <cxxabi.h>
#include <reel/internal/fail.h>
#include <reel/nn/fields.h>

#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

namespace reel::nn::detail {

class Walker {
 public:
  std::string path;
  ModelState state;
};

namespace {

std::string_view last_identifier(std::string_view text) {
  // What compilers put around a member's name. Testing for letters instead would miss those outside ASCII.
  text = text.substr(0, text.find_last_not_of(")}] ") + 1);
  return text.substr(text.find_last_of(".:") + 1);
}

}  // namespace

void visit_named(Walker& walker, std::string_view name, Node member) {
  const std::size_t length = walker.path.size();
  if (length > 0 && !name.empty()) walker.path += '.';
  walker.path += name;
  member.walk(member.address, walker);
  walker.path.resize(length);
}

void visit_spelled(Walker& walker, const char* spelling, Node member) {
  visit_named(walker, last_identifier(spelling), member);
}

void visit_element(Walker& walker, std::size_t index, Node element) {
  visit_named(walker, std::to_string(index), element);
}

void report(Walker& walker, Parameter& parameter) {
  if (parameter.defined()) walker.state.slots.push_back({.path = walker.path, .parameter = &parameter});
}

void report(Walker& walker, ParameterDict& parameters) {
  for (const auto& entry : parameters) visit_named(walker, entry.name, node_of(parameters[entry.name]));
}

void report(Walker& walker, Buffer& buffer) {
  if (buffer.defined()) walker.state.slots.push_back({.path = walker.path, .buffer = &buffer});
}

void report(Walker& walker, Mode& mode) { walker.state.modes.push_back(&mode); }

ModelState state_of(Node model) {
  Walker walker;
  model.walk(model.address, walker);

  std::unordered_map<std::uint64_t, std::size_t> first_by_id;
  std::unordered_set<std::string_view> paths;
  for (Slot& slot : walker.state.slots) {
    slot.first = first_by_id.try_emplace(slot.tensor().id(), paths.size()).first->second;
    if (!paths.insert(slot.path).second) fail("fields: two members of the model have the path '{}'", slot.path);
  }
  return std::move(walker.state);
}

std::string type_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name{abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    &std::free};
  return name ? name.get() : type.name();
}

}  // namespace reel::nn::detail
