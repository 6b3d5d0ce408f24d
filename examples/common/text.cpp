#include "common/text.h"

#include <fmt/core.h>
#include <reel/core.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace reel::examples {
namespace {

constexpr std::uintmax_t kMaxBytes = std::uintmax_t{1} << 30;

std::string read_text(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file || !std::filesystem::is_regular_file(path)) {
    throw Error(fmt::format("cannot read '{}': give a text file with --data", path));
  }
  if (std::filesystem::file_size(path) > kMaxBytes) throw Error(fmt::format("'{}' is above the limit of 1 GiB", path));
  std::string text{std::istreambuf_iterator<char>(file), {}};
  if (text.find('\0') != std::string::npos) {
    throw Error(fmt::format("'{}' has zero bytes, as UTF-16 and binary files do: save it as UTF-8", path));
  }
  // What Windows adds would only be more for the model to learn.
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') != std::string::npos) std::erase(text, '\r');
  return text;
}

}  // namespace

Text::Text(const std::string& path, std::int64_t context) : context_(context) {
  std::string text = read_text(path);
  const std::int64_t held = std::ssize(text) / 10;
  if (held <= context) {
    throw Error(
        fmt::format("'{}' has {} bytes of text, but at least {} are needed", path, text.size(), 10 * (context + 1)));
  }
  std::array<std::optional<char>, 256> tokens;
  for (char& each : text) {
    std::optional<char>& token = tokens[static_cast<unsigned char>(each)];
    if (!token) {
      token = static_cast<char>(alphabet_.size());
      alphabet_ += each;
    }
    each = *token;
  }
  const Tensor all = from_host(text.data(), DType::u8, {std::ssize(text)});
  train_ = all.slice(0, 0, -held);
  held_out_ = all.narrow(0, -held, held);
}

data::Batch Text::draw(std::int64_t count) const {
  const Tensor places = randint(train_.numel() - context_, {count, 1}) + arange(context_ + 1);
  const Tensor passages = index(train_, {places});
  return {passages.narrow(1, 0, context_).to(DType::i64), passages.narrow(1, 1, context_).to(DType::i64)};
}

data::Dataset Text::held_out() const {
  const std::int64_t count = (held_out_.numel() - 1) / context_;
  const auto passages_from = [&](std::int64_t start) {
    return held_out_.narrow(0, start, count * context_).view({count, context_}).to(DType::i64);
  };
  return {passages_from(0), passages_from(1)};
}

std::string Text::decode(const Tensor& tokens) const {
  std::string text;
  for (const std::int64_t token : tokens.to_vector<std::int64_t>()) text += alphabet_.at(token);
  return text;
}

}  // namespace reel::examples
