// Recognizes nodes that compute the same thing.
#pragma once

#include <unordered_set>

#include "core/compiler/ir.h"

namespace runnel::ir {

class ExpressionTable {
 public:
  // An earlier node with the same op, attrs, inputs and guard; or else null, and `node` is
  // remembered. It must be a kOp whose inputs are resolved.
  Node* FindOrAdd(Node& node);

 private:
  struct Entry {
    size_t hash;
    Node* node;

    bool operator==(const Entry& other) const;
  };
  struct EntryHash {
    size_t operator()(const Entry& entry) const noexcept { return entry.hash; }
  };

  std::unordered_set<Entry, EntryHash> entries_;
};

}  // namespace runnel::ir
