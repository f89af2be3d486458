// Makes a loop over elements of an update rule.
#pragma once

#include <cstdint>
#include <iterator>
#include <utility>

#include "kernels/simd/vectorize.h"
#include "kernels/state/update_rules.h"

namespace runnel {

// Updates `count` consecutive elements of each variable. `scalars` are update_rules::Scalars of the
// elements' type.
using UpdateLoop = void (*)(const void* scalars, void* const* variables, const void* gradient,
                            int64_t count);

// The loops for float, as a table of kernels/simd/dispatch.h: by rule, and then by its flag.
struct FloatUpdateLoops {
  UpdateLoop of_rule[update_rules::AllRules::kSize][2];
};

template <typename Rule, typename T, bool kFlag>
void UpdateElements(const void* scalars, void* const* variables, const void* gradient,
                    int64_t count) {
  const auto step =
      Rule::template Updater<T, kFlag>(*static_cast<const update_rules::Scalars<T>*>(scalars));
  const T* grad = static_cast<const T*>(gradient);
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    T* const data[] = {static_cast<T*>(variables[kIndex])...};
    // An update touches one place in each variable, so the places are independent even where two
    // variables are the same.
    RUNNEL_VECTORIZE
    for (int64_t i = 0; i < count; ++i) {
      T elements[] = {data[kIndex][i]...};
      step(elements[kIndex]..., grad[i]);
      ((data[kIndex][i] = elements[kIndex]), ...);
    }
  }(std::make_index_sequence<std::size(Rule::kVariables)>());
}

}  // namespace runnel
