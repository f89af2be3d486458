// Finds what the symbols say of the program's arithmetic on shapes, and which of it can go.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "core/compiler/ir.h"
#include "core/graph/shape_values.h"

namespace runnel::ir {

// Empty unless the value's type and shape fit a ShapeValue.
std::optional<ShapeValue> ShapeValueOf(Symbols& symbols, const Value& value);

// Whether the value is a constant, or Value::is_decided.
inline bool IsDecided(const Value& value) { return value.constant != nullptr || value.is_decided; }

// Sets Value::is_only_measured and Module::measures_shapes, before shapes are inferred.
void FindMeasuredValues(Module& module);

// Sets the elements of the op's outputs, whose shapes are known, from those of its inputs.
void InferElements(Symbols& symbols, Node& node);

// Whether the node is an Assert that holds, and on which no other error depends.
bool IsDecidedAssertion(Node& node);

// The results of an If whose condition is a constant that chooses an empty block, and on which no
// other error depends. TensorFlow wraps most assertions in such a node.
std::optional<std::vector<Value*>> ResultsOfIdleBranch(Node& node);

// The decided values that a block has computed so far.
class ShapeValueTable {
 public:
  // `outer` is the table of the enclosing block, if there is one.
  ShapeValueTable(Module& module, const ShapeValueTable* outer) : module_(module), outer_(outer) {}

  // A constant or an earlier value that equals `value`, a node's output, in every run. Otherwise
  // `value` itself, which is remembered.
  Value* FindOrAdd(Value& value);

 private:
  Module& module_;
  const ShapeValueTable* outer_;
  // By hash. Two values that collide only take turns.
  std::unordered_map<size_t, Value*> values_;
};

}  // namespace runnel::ir
