// Spells out values, and lays a listing out as text or for Graphviz.
#include "core/model/listing.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace runnel {
namespace {

constexpr int64_t kElementsShown = 8;
constexpr size_t kCharactersShown = 120;

std::string Shortened(std::string_view text) {
  return Printable(text.substr(0, kCharactersShown)) +
         (text.size() > kCharactersShown ? "..." : "");
}

std::string PrintableAttr(const AttrValue& value) {
  if (value.kind() == AttrKind::kTensor && !value.is_list())
    return PrintableTensor(value.AsTensor());
  if (value.kind() == AttrKind::kFunction) return Printable(StrCat(value));
  if (value.kind() != AttrKind::kString) return Shortened(StrCat(value));
  const auto quoted = [](const std::string& text) { return StrCat("\"", Shortened(text), "\""); };
  if (!value.is_list()) return quoted(value.AsString());
  std::vector<std::string> items;
  for (const std::string& item : value.AsStrings()) items.push_back(quoted(item));
  return StrCat("[", StrJoin(items), "]");
}

// Graphviz reads escapes and HTML entities even within quotes.
std::string DotLabel(std::initializer_list<std::string_view> rows) {
  std::vector<std::string> escaped;
  for (const std::string_view row : rows) {
    if (row.empty()) continue;
    const std::string shown(row.substr(0, 4 * kCharactersShown));
    escaped.push_back(absl::StrReplaceAll(shown, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}));
  }
  return StrCat("label=\"", StrJoin(escaped, "\\n"), "\"");
}

}  // namespace

std::string Printable(std::string_view text) { return absl::CEscape(text); }

std::string PrintableTensor(const Tensor& tensor) {
  if (!tensor.has_value()) return "nothing";
  return StrCat(tensor, " ", Shortened(SummarizeElements(tensor, kElementsShown)));
}

std::string PrintableAttrs(const AttrMap& attrs) {
  std::vector<std::string> items;
  for (const auto& [name, value] : attrs) {
    if (!name.starts_with('_')) items.push_back(StrCat(Printable(name), "=", PrintableAttr(value)));
  }
  return items.empty() ? "" : StrCat("{", StrJoin(items), "}");
}

std::string ListingAsText(const Listing& listing) {
  std::string text;
  for (const ListedBlock& block : listing) {
    text += StrCat(text.empty() ? "" : "\n", block.title, "\n");
    for (const ListedBlock::Line& line : block.lines) {
      text += StrCat("  ", line.results, line.results.empty() ? "" : " = ", line.operation, "(",
                     StrJoin(line.operands), ")");
      if (!line.details.empty()) text += " " + line.details;
      if (!line.remark.empty()) text += "  # " + line.remark;
      text += '\n';
    }
  }
  return text;
}

std::string ListingAsDot(const Listing& listing) {
  std::string dot = "digraph {\n  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n";
  size_t first = 0;  // The number of the block's first line.
  for (const ListedBlock& block : listing) {
    dot += StrCat("  subgraph cluster_", &block - listing.data(), " {\n    ",
                  DotLabel({block.title}), ";\n");
    size_t number = first;
    for (const ListedBlock::Line& line : block.lines) {
      dot += StrCat("    n", number++, " [", DotLabel({line.operation, line.results, line.remark}),
                    "];\n");
    }
    for (const ListedBlock::Edge& edge : block.edges) {
      dot += StrCat("    n", first + edge.from, " -> n", first + edge.to,
                    edge.is_control ? " [style=dashed]" : "", ";\n");
    }
    dot += "  }\n";
    first = number;
  }
  return dot + "}\n";
}

}  // namespace runnel
