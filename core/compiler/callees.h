// The functions that one compilation calls.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/compiler/prune.h"
#include "core/graph/function_body.h"

namespace runnel {

struct Callee {
  FunctionValue function;
  std::unique_ptr<FunctionBody> body;
  // Its arguments are the feeds. Its control results and stateful nodes run whenever it does.
  Plan plan;
  bool is_being_inlined = false;
  int routine = -1;  // Its place in Program::functions, if it has one.
};

// Instantiates and prunes each function once for each choice of attrs.
class Callees {
 public:
  explicit Callees(const FunctionLibrary& library) : library_(&library) {}

  const FunctionLibrary& library() const { return *library_; }
  bool IsFunction(const Op& op) const { return library_->Find(op.name()) != nullptr; }
  StatusOr<Callee*> Find(const FunctionValue& function);
  // The function that a For or SymbolicGradient node amounts to.
  StatusOr<FunctionValue> Derive(const Node& node);

  // Asks for the callee to be compiled on its own, and returns its number.
  int RoutineOf(Callee& callee);
  const std::vector<Callee*>& routines() const { return routines_; }

 private:
  const FunctionLibrary* library_;
  std::unique_ptr<FunctionLibrary> extended_;  // A copy, once a function has been derived.
  std::unordered_multimap<std::string, Callee> callees_;
  std::vector<Callee*> routines_;
};

}  // namespace runnel
