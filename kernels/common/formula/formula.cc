// The shorthand of gradient formulas, out of line to keep their code small.
#include "kernels/common/formula/formula.h"

namespace runnel::math {

Value Call(std::string_view op, Value x) { return Apply(op, {x}); }
Value Call(std::string_view op, Value x, Value y) { return Apply(op, {x, y}); }
Value Call(std::string_view op, Value x, Value y, Value z) { return Apply(op, {x, y, z}); }

Value ZeroUnless(Value condition, Value value) {
  return Call("SelectV2", condition, value, ScalarLike(value, 0));
}

Value ZeroWhere(Value condition, Value value) {
  return Call("SelectV2", condition, ScalarLike(value, 0), value);
}

Value OneUnlessZero(Value x) { return CastTo(Call("NotEqual", x, ScalarLike(x, 0)), x.type()); }

Value CountUpTo(Value limit) {
  return Call("Range", ScalarLike(limit, 0), limit, ScalarLike(limit, 1));
}

}  // namespace runnel::math
