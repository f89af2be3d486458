#include "kernels/common/iteration/combiners.h"

namespace runnel::math {

ElementFunction PlusFor(DType type) { return FunctionFor<Plus>(type); }
ElementFunction TimesFor(DType type) { return FunctionFor<Times>(type); }
ElementFunction LargerFor(DType type) { return FunctionFor<Larger>(type); }
ElementFunction SmallerFor(DType type) { return FunctionFor<Smaller>(type); }

}  // namespace runnel::math
