// What the rewrites that recognize formulas have in common.
#pragma once

#include <optional>

#include "core/base/function_ref.h"
#include "core/op/rewrite.h"

namespace runnel::math {

// The value of a constant real scalar.
std::optional<double> ScalarOf(Value value);

// Whether test(a, b) holds for the two inputs of `binary`, in either order. False if it is absent.
bool EitherOrder(const MatchedOp& binary, FunctionRef<bool(Value a, Value b)> test);

}  // namespace runnel::math
