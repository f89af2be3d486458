// Finds the variables that a program can treat as constants between writes by others.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/compiler/ir.h"
#include "core/compiler/program.h"

namespace runnel::ir {

class StableVariables {
 public:
  // None is stable.
  StableVariables() = default;
  // Those that the module neither writes nor polls in a loop's condition. A write through a handle
  // that is not a constant counts as writing every variable, and so does waiting for another run.
  explicit StableVariables(Module& module);

  // The stable variable that `handle` points to, if it is such a constant. Otherwise null.
  std::shared_ptr<Variable> Find(const Value& handle) const;
  // If `handle` is a constant that points to a stable variable with a value, records that the
  // program depends on it and returns it. Otherwise null. Valid until the next call.
  const AssumedVariable* Assume(const Value& handle);

  std::vector<AssumedVariable> TakeAssumed() { return std::move(assumed_); }

 private:
  void ExcludeInputsOf(Node& node);
  void ExcludePolled(Node& loop);
  void ExcludePolledFlags(Node& loop);

  bool all_written_ = true;
  std::unordered_set<const Object*> written_;
  std::unordered_map<const Object*, size_t> positions_;
  std::vector<AssumedVariable> assumed_;
};

}  // namespace runnel::ir
