// Bounds the tensors that a file asks for with a number, rather than by naming each.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/status.h"

namespace runnel {

// An attr of a few bytes can give a node millions of outputs, and every later pass spends time and
// memory on each. One of these serves one GraphDef, or one function's body.
class ListAllowance {
 public:
  static constexpr int64_t kFreePerNode = 256;
  static constexpr int64_t kMaxUnwritten = 1 << 19;

  // How many of a node's inputs and outputs are beyond what any node may have.
  static int64_t Excess(int64_t tensors) { return std::max<int64_t>(tensors - kFreePerNode, 0); }

  // Each input that `nodes`, a range of NodeDef, write out pays for itself and for one output.
  template <typename Nodes>
  explicit ListAllowance(const Nodes& nodes) {
    for (const auto& node : nodes) left_ += 2 * std::ssize(node.inputs);
  }

  // Counts the inputs and outputs of a node, or the arguments of a function.
  Status Take(std::string_view name, int64_t tensors) {
    left_ -= Excess(tensors);
    RN_REQUIRE(left_ >= 0, "with the ", tensors, " tensors of '", name,
               "', long lists would be above the limit of ", kMaxUnwritten,
               " tensors that no input names");
    return OkStatus();
  }

 private:
  int64_t left_ = kMaxUnwritten;
};

}  // namespace runnel
