// Builds the tokens that say which paths of TensorFlow 1 control flow are live.
#pragma once

#include <array>
#include <map>
#include <span>
#include <unordered_map>

#include "core/compiler/ir.h"

namespace runnel::ir {

// A null token is always live, and Module::nothing() never. What can be decided while compiling
// adds no node, and neither does asking twice, so the nodes of one branch come to share one guard.
class TokenBuilder {
 public:
  explicit TokenBuilder(Module& module) : module_(module) {}

  Value* Both(Block& block, Value* a, Value* b);
  Value* Any(Block& block, std::span<Value* const> tokens);
  // The tokens for `guard` and a false predicate, and for `guard` and a true one.
  std::array<Value*, 2> Split(Block& block, Value* guard, Value* predicate, const Origin& origin);

  // A value to store or pass for a token that may be null.
  Value* AsValue(Value* token) const { return token != nullptr ? token : module_.live(); }

 private:
  using Key = std::tuple<Block*, Value*, Value*>;

  Module& module_;
  std::map<Key, Value*> conjunctions_;
  std::map<Key, Node*> switches_;
};

}  // namespace runnel::ir
