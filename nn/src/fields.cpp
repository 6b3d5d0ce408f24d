#include <reel/internal/fail.h>
#include <reel/nn/fields.h>

#include <algorithm>
#include <cstdint>

#include "walker.h"

namespace reel::nn {

using detail::type_name;

std::size_t Fields::offset_of(const Field& field) const {
  // An address before the owner wraps round to a huge offset.
  return reinterpret_cast<std::uintptr_t>(field.node.address) - reinterpret_cast<std::uintptr_t>(owner_.address);
}

void Fields::add(Field field) {
  if (offset_of(field) >= owner_.size) {
    fail("fields: {} lists '{}', which is not one of its own members", type_name(*owner_.type), field.name);
  }
  fields_.push_back(std::move(field));
}

void Fields::require_complete() const {
  std::vector<const Field*> by_offset;
  by_offset.reserve(fields_.size());
  for (const Field& field : fields_) by_offset.push_back(&field);
  std::ranges::sort(by_offset, {}, [&](const Field* field) { return offset_of(*field); });

  std::size_t covered = owner_.polymorphic ? sizeof(void*) : 0;
  std::string place = "at its start";
  const auto require_only_padding_before = [&](std::size_t offset) {
    if (offset < covered + owner_.alignment) return;
    fail(
        "fields: {} leaves out {} bytes of members {}. List each with field(\"name\", member), or with "
        "field.ignore(member) if it is no part of the model",
        type_name(*owner_.type), offset - covered, place);
  };
  for (const Field* field : by_offset) {
    require_only_padding_before(offset_of(*field));
    covered = std::max(covered, offset_of(*field) + field->size);
    if (!field->name.empty()) place = "after '" + field->name + "'";
  }
  require_only_padding_before(owner_.size);
}

void Fields::visit_all(detail::Walker& walker) const {
  for (const Field& field : fields_) {
    if (field.node.walk != nullptr) detail::visit_named(walker, field.name, field.node);
  }
}

void Fields::refill(void* shell) const {
  for (const Field& field : fields_) {
    if (field.refill == nullptr) fail("clone: {} has a member that cannot be copied", type_name(*owner_.type));
    field.refill(field.node.address, static_cast<std::byte*>(shell) + offset_of(field));
  }
}

}  // namespace reel::nn
