#include "ops/einsum_equation.h"

#include <reel/internal/fail.h>

#include <algorithm>

namespace reel::ops {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::size_t kMaxOperands = 64;

bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

/// The letters of one operand or of the output, and where its ellipsis is, if it has one.
struct Subscript {
  std::string letters;
  std::size_t ellipsis;

  explicit Subscript(const std::string& text) : letters(text), ellipsis(text.find(kEllipsis)) {
    if (has_ellipsis()) letters.erase(ellipsis, kEllipsis.size());
    if (!std::ranges::all_of(letters, is_letter)) fail("einsum: '{}' may hold only letters and one '...'", text);
  }

  [[nodiscard]] bool has_ellipsis() const { return ellipsis != std::string::npos; }

  [[nodiscard]] std::string labels(std::size_t ellipsis_rank) const {
    std::string all = letters;
    for (std::size_t i = 0; has_ellipsis() && i < ellipsis_rank; ++i)
      all.insert(ellipsis, 1, static_cast<char>('0' + i));
    return all;
  }
};

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts(1);
  for (const char each : text) {
    if (each == ',') {
      parts.emplace_back();
    } else {
      parts.back() += each;
    }
  }
  return parts;
}

/// The ellipsis, and then the letters that come once, in alphabetical order.
std::string implied_output(const std::string& inputs) {
  std::string letters;
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (is_letter(letter) && std::ranges::count(inputs, letter) == 1) letters += letter;
  }
  return std::string(kEllipsis) + letters;
}

std::string describe(char label) { return is_letter(label) ? fmt::format("'{}'", label) : "a dimension of '...'"; }

/// Sizes broadcast between operands, but not within one.
void note_sizes(const std::string& labels, const Shape& shape, std::map<char, std::int64_t>& sizes) {
  for (std::size_t dim = 0; dim < labels.size(); ++dim) {
    std::int64_t& size = sizes.try_emplace(labels[dim], 1).first->second;
    if (size == 1) size = shape[dim];
    if (shape[dim] != shape[labels.find(labels[dim])] || (shape[dim] != size && shape[dim] != 1)) {
      fail("einsum: {} has size {} in {}, but {} before that", describe(labels[dim]), shape[dim], shape, size);
    }
  }
}

}  // namespace

Equation::Equation(std::string_view text, std::span<const Tensor> operands) {
  std::string compact(text);
  std::erase(compact, ' ');
  const std::size_t arrow = compact.find("->");
  const std::string left = compact.substr(0, arrow);
  const std::vector<std::string> terms = split_at_commas(left);
  if (terms.size() != operands.size())
    fail("einsum: '{}' has {} operands, but got {}", text, terms.size(), operands.size());
  if (operands.size() > kMaxOperands)
    fail("einsum: got {} operands, but the limit is {}", operands.size(), kMaxOperands);

  std::size_t ellipsis_rank = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Subscript term(terms[i]);
    const Shape& shape = operands[i].shape();
    if (term.letters.size() > shape.size() || (!term.has_ellipsis() && term.letters.size() != shape.size())) {
      fail("einsum: '{}' names {} dimensions, but operand {} is {}", terms[i], term.letters.size(), i, shape);
    }
    ellipsis_rank = std::max(ellipsis_rank, shape.size() - term.letters.size());
    note_sizes(inputs.emplace_back(term.labels(shape.size() - term.letters.size())), shape, sizes);
  }

  output =
      Subscript(arrow == std::string::npos ? implied_output(left) : compact.substr(arrow + 2)).labels(ellipsis_rank);
  for (const char label : output) {
    if (!sizes.contains(label)) fail("einsum: {} is in the output of '{}', but in no operand", describe(label), text);
    if (std::ranges::count(output, label) > 1) fail("einsum: {} is in the output of '{}' twice", describe(label), text);
  }
}

}  // namespace reel::ops
