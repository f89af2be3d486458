// Parses Einsum's equations and checks shapes against them.
#include "kernels/product/einsum_equation.h"

#include <algorithm>

namespace runnel {
namespace {

constexpr char kEllipsis = EinsumEquation::kEllipsis;

bool HasEllipsis(std::string_view term) { return term.find(kEllipsis) != std::string_view::npos; }

int CountLetters(std::string_view term) {
  return static_cast<int>(term.size()) - (HasEllipsis(term) ? 1 : 0);
}

StatusOr<std::string> ParseTerm(std::string_view text) {
  std::string term;
  for (std::string_view rest = text; !rest.empty();) {
    const char letter = rest.front();
    const bool is_ellipsis = rest.starts_with("...") && !HasEllipsis(term);
    RN_REQUIRE(is_ellipsis || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
               "the term '", text, "' must consist of letters and at most one '...'");
    RN_REQUIRE(term.size() <= kMaxRank, "a term has more than ", kMaxRank, " letters");
    term += letter;
    rest.remove_prefix(is_ellipsis ? 3 : 1);
  }
  return term;
}

std::string SpellTerm(std::string term) {
  if (HasEllipsis(term)) term.insert(term.find(kEllipsis), 2, kEllipsis);
  return term;
}

}  // namespace

StatusOr<EinsumEquation> EinsumEquation::Parse(std::string_view text, int num_inputs) {
  const size_t arrow = text.find("->");
  RN_REQUIRE(arrow != std::string_view::npos, "the equation '", text, "' has no '->'");
  const std::string_view left = text.substr(0, arrow);
  RN_REQUIRE(num_inputs == 1 || num_inputs == 2, "there must be 1 or 2 inputs, but there are ",
             num_inputs);
  RN_REQUIRE(std::ranges::count(left, ',') + 1 == num_inputs, "the equation '", text,
             "' must have a term for each of the ", num_inputs, " inputs");
  EinsumEquation equation;
  const size_t comma = left.find(',');
  RN_ASSIGN_OR_RETURN(equation.inputs.emplace_back(), ParseTerm(left.substr(0, comma)));
  if (num_inputs == 2) {
    RN_ASSIGN_OR_RETURN(equation.inputs.emplace_back(), ParseTerm(left.substr(comma + 1)));
  }
  RN_ASSIGN_OR_RETURN(equation.output, ParseTerm(text.substr(arrow + 2)));
  for (const char letter : equation.output) {
    RN_REQUIRE(letter == kEllipsis || left.find(letter) != std::string_view::npos, "'", letter,
               "' is in the output of the equation '", text, "' but in none of its inputs");
  }
  return equation;
}

std::string EinsumEquation::ToString() const {
  std::string text = SpellTerm(inputs[0]);
  if (inputs.size() == 2) text += StrCat(",", SpellTerm(inputs[1]));
  return StrCat(text, "->", SpellTerm(output));
}

StatusOr<LabeledEquation> LabeledEquation::Bind(const EinsumEquation& equation,
                                                std::span<const PartialShape> shapes) {
  // The axes under the ellipsis get the first labels.
  PartialShape broadcast = PartialShape::Scalar();
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string& term = equation.inputs[i];
    const int unnamed = shapes[i].rank() - CountLetters(term);
    RN_REQUIRE(HasEllipsis(term) ? unnamed >= 0 : unnamed == 0, "input ", i, " has shape ",
               shapes[i], ", which does not fit its term '", SpellTerm(term), "'");
    if (unnamed == 0) continue;
    const auto first = static_cast<int>(term.find(kEllipsis));
    RN_ASSIGN_OR_RETURN(broadcast,
                        BroadcastShapes(broadcast, shapes[i].dims().Slice(first, first + unnamed)));
  }
  const int broadcast_rank = broadcast.rank();
  RN_REQUIRE(broadcast_rank == 0 || HasEllipsis(equation.output), "the '...' of '",
             equation.ToString(), "' stands for ", broadcast, ", so the output needs one too");

  LabeledEquation labeled = {.sizes = broadcast.dims()};
  std::string letters;
  const auto label_axes = [&](std::string_view term, int unnamed) {
    Shape labels;
    for (const char letter : term) {
      if (letter == kEllipsis) {
        for (int k = broadcast_rank - unnamed; k < broadcast_rank; ++k) labels.push_back(k);
        continue;
      }
      if (letters.find(letter) == std::string::npos) {
        letters += letter;
        labeled.sizes.push_back(kUnknownDim);
      }
      labels.push_back(broadcast_rank + static_cast<int64_t>(letters.find(letter)));
    }
    return labels;
  };
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string& term = equation.inputs[i];
    labeled.inputs[i] = label_axes(term, shapes[i].rank() - CountLetters(term));
    for (int axis = 0; axis < shapes[i].rank(); ++axis) {
      const int64_t label = labeled.inputs[i][axis];
      const int64_t size = shapes[i].dim(axis);
      if (label < broadcast_rank || size < 0) continue;
      RN_REQUIRE(labeled.sizes[label] < 0 || labeled.sizes[label] == size, "'",
                 letters[label - broadcast_rank], "' in '", equation.ToString(), "' is both ",
                 labeled.sizes[label], " and ", size);
      labeled.sizes[label] = size;
    }
  }
  labeled.output = label_axes(equation.output, broadcast_rank);
  return labeled;
}

Shape LabeledEquation::SizesOf(const Shape& labels) const {
  Shape shape;
  for (const int64_t label : labels) shape.push_back(sizes[label]);
  return shape;
}

}  // namespace runnel
