// Shorthand for writing gradients as formulas.
#pragma once

#include <string_view>

#include "core/op/builder.h"

namespace runnel::math {

// Apply, for ops without attrs. These compile to far less code at each use.
Value Call(std::string_view op, Value x);
Value Call(std::string_view op, Value x, Value y);
Value Call(std::string_view op, Value x, Value y, Value z);

// `value` where `condition` holds and zero elsewhere, or the reverse. Both broadcast.
Value ZeroUnless(Value condition, Value value);
Value ZeroWhere(Value condition, Value value);

// In the type of `x`: zero where it is zero, and one elsewhere.
Value OneUnlessZero(Value x);

// The vector 0, 1, ..., limit - 1, of the type of the scalar `limit`.
Value CountUpTo(Value limit);

}  // namespace runnel::math
