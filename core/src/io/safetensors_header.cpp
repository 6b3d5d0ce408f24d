#include "safetensors_header.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "json_outline.h"

namespace reel::io {
namespace {

using Json = nlohmann::json;

constexpr const char* kMetadata = "__metadata__";
constexpr const char* kVersionKey = "reel_format";
constexpr std::uint64_t kVersion = 1;
/// The header, a tensor, its shape.
constexpr std::size_t kMaxDepth = 3;

/// In the order of `DType`.
constexpr std::array<std::string_view, 8> kDTypeNames{"F64", "F32", "BF16", "F16", "I64", "I32", "U8", "BOOL"};

void check_metadata(const Json& metadata) {
  if (metadata.is_null()) return;
  if (!metadata.is_object() || !std::ranges::all_of(metadata, &Json::is_string)) {
    fail("{} must map names to strings", kMetadata);
  }
  const std::string text = metadata.value(kVersionKey, "1");
  std::uint64_t version = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), version);
  if (error != std::errc{} || end != text.data() + text.size()) fail("'{}' is not a format version", text);
  if (version > kVersion) {
    fail("a newer Reel wrote it, in format {}; this one reads formats up to {}", version, kVersion);
  }
}

const Json& counts_at(const Json& description, const char* key, const std::string& name) {
  const auto counts = description.find(key);
  if (counts == description.end() || !counts->is_array() || !std::ranges::all_of(*counts, &Json::is_number_unsigned)) {
    fail("tensor '{}' needs \"{}\", a list of integers that are not negative", name, key);
  }
  return *counts;
}

DType parse_dtype(const Json& description, const std::string& name) {
  const auto text = description.find("dtype");
  if (text == description.end() || !text->is_string()) fail("tensor '{}' needs \"dtype\", a string", name);
  const auto* known = std::ranges::find(kDTypeNames, text->get<std::string>());
  if (known == kDTypeNames.end()) {
    fail("tensor '{}' has dtype {}, but only F64, F32, BF16, F16, I64, I32, U8 and BOOL are supported", name,
         text->get<std::string>());
  }
  return static_cast<DType>(known - kDTypeNames.begin());
}

HeaderEntry parse_entry(const std::string& name, const Json& description) {
  HeaderEntry entry{.name = name, .dtype = parse_dtype(description, name)};

  const Json& sizes = counts_at(description, "shape", name);
  if (sizes.size() > kMaxRank) fail("tensor '{}' has {} dimensions, but the limit is {}", name, sizes.size(), kMaxRank);
  // Sizes of zero are left out of this product, since the strides of an empty tensor must fit too.
  std::int64_t span = size_of(entry.dtype);
  bool empty = false;
  for (const std::uint64_t size : sizes) {
    if (size != 0 && __builtin_mul_overflow(span, size, &span)) fail("the shape of tensor '{}' is too large", name);
    empty = empty || size == 0;
    entry.shape.push_back(static_cast<std::int64_t>(size));
  }

  const Json& offsets = counts_at(description, "data_offsets", name);
  if (offsets.size() != 2 || offsets[0].get<std::uint64_t>() > offsets[1].get<std::uint64_t>()) {
    fail("the data_offsets of tensor '{}' must be a start and an end", name);
  }
  entry.begin = offsets[0];
  entry.end = offsets[1];
  const std::uint64_t bytes = empty ? 0 : static_cast<std::uint64_t>(span);
  if (entry.end - entry.begin != bytes) {
    fail("tensor '{}' is {} {}, which takes {} bytes, but its data_offsets span {}", name, entry.dtype, entry.shape,
         bytes, entry.end - entry.begin);
  }
  return entry;
}

void check_tiling(const std::vector<HeaderEntry>& entries, std::uint64_t data_bytes) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> spans;
  spans.reserve(entries.size());
  for (const HeaderEntry& entry : entries) spans.emplace_back(entry.begin, entry.end, entry.name);
  std::ranges::sort(spans);

  std::uint64_t covered = 0;
  for (const auto& [begin, end, name] : spans) {
    if (begin < covered) fail("the data of tensor '{}' overlaps that of another", name);
    if (begin > covered) fail("there is a gap before the data of tensor '{}'", name);
    covered = end;
  }
  if (covered > data_bytes) fail("it is truncated: its tensors take {} bytes, but {} are there", covered, data_bytes);
  if (covered < data_bytes) fail("{} bytes follow its last tensor", data_bytes - covered);
}

std::vector<HeaderEntry> parse_entries(const std::string& text) {
  const std::vector<std::string> names = top_level_keys(text, kMaxDepth);
  const Json header = Json::parse(text);
  // The version comes first, as it explains whatever else looks wrong.
  if (header.contains(kMetadata)) check_metadata(header[kMetadata]);

  std::vector<HeaderEntry> entries;
  for (const std::string& name : names) {
    if (name != kMetadata) entries.push_back(parse_entry(name, header[name]));
  }
  return entries;
}

std::string quote_name(const std::string& name) {
  try {
    return Json(name).dump();
  } catch (const Json::type_error& error) {
    fail("save: a tensor's name is not UTF-8: {}", error.what());
  }
}

}  // namespace

std::string format_header(const std::vector<HeaderEntry>& entries) {
  // "pt" tells other readers that names and layouts are PyTorch's.
  const Json metadata{{"format", "pt"}, {kVersionKey, std::to_string(kVersion)}};
  // Joined by hand to keep the order: nlohmann's ordered object takes quadratic time.
  std::string text = fmt::format("{{\"{}\":{}", kMetadata, metadata.dump());
  std::set<std::string_view> names;
  for (const HeaderEntry& entry : entries) {
    if (entry.name == kMetadata) fail("save: the name '{}' is reserved", kMetadata);
    if (!names.insert(entry.name).second) fail("save: two tensors are named '{}'", entry.name);
    const Json description{{"dtype", kDTypeNames[static_cast<std::size_t>(entry.dtype)]},
                           {"shape", std::vector<std::int64_t>(entry.shape.begin(), entry.shape.end())},
                           {"data_offsets", {entry.begin, entry.end}}};
    text += fmt::format(",{}:{}", quote_name(entry.name), description.dump());
  }
  text += '}';
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > kMaxHeaderBytes) {
    fail("save: the header takes {} bytes, but the limit is {}", text.size(), kMaxHeaderBytes);
  }
  return text;
}

std::vector<HeaderEntry> parse_header(const std::string& text, std::uint64_t data_bytes, const std::string& path) {
  try {
    std::vector<HeaderEntry> entries = parse_entries(text);
    check_tiling(entries, data_bytes);
    return entries;
  } catch (const Error& error) {
    fail("load: cannot use '{}': {}", path, error.what());
  }
}

}  // namespace reel::io
