// Graphs and programs, for people to read. The output is ASCII, whatever a model's strings hold.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/program.h"
#include "core/graph/function.h"

namespace runnel {

// A graph, a function or a routine. All of its strings are Printable.
struct ListedBlock {
  // "results = operation(operands) details".
  struct Line {
    std::string results;
    std::string operation;
    std::vector<std::string> operands;
    std::string details;  // Left out of pictures.
    std::string remark;
  };
  // Between positions in `lines`.
  struct Edge {
    int from = 0;
    int to = 0;
    bool is_control = false;
  };

  std::string title;
  std::vector<Line> lines;
  std::vector<Edge> edges;
};
using Listing = std::vector<ListedBlock>;

Listing ListGraph(const GraphDef& graph);
Listing ListProgram(const Program& program);

std::string ListingAsText(const Listing& listing);
std::string ListingAsDot(const Listing& listing);

// With C's escapes for quotes, backslashes and what is not printable ASCII.
std::string Printable(std::string_view text);
// "float[2,3]", and the first few elements.
std::string PrintableTensor(const Tensor& tensor);
// "{a=1, b="x"}", or nothing. Leaves out what a leading underscore marks as a note for tools.
std::string PrintableAttrs(const AttrMap& attrs);

}  // namespace runnel
