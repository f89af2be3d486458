// Compares TF_AddGradients with central differences of a randomly weighted sum of the output.

#include "kernels/testing/gradient_check.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace runnel::optest {
namespace {

constexpr size_t kMostProbesPerInput = 48;

bool IsDoublePrecision(TF_DataType dtype) { return dtype == TF_DOUBLE || dtype == TF_COMPLEX128; }
bool IsSinglePrecision(TF_DataType dtype) { return dtype == TF_FLOAT || dtype == TF_COMPLEX64; }

void CollectAncestors(TF_Operation* operation, std::set<TF_Operation*>& ancestors) {
  if (!ancestors.insert(operation).second) return;
  for (int i = 0; i < TF_OperationNumInputs(operation); ++i) {
    CollectAncestors(TF_OperationInput({operation, i}).oper, ancestors);
  }
}

// The slope of dot(y, weights) in `number`, which is part of a feed. Real and imaginary parts count
// as separate numbers, which is TensorFlow's convention for complex gradients.
Number Slope(CaseGraph& graph, TF_Output y, const Value& weights, Number& number, Number step) {
  const Number original = number;
  const auto weighted_sum_at = [&](Number moved) {
    number = moved;
    const std::vector<Number> values = graph.Run({y})[0].numbers;
    number = original;
    return std::inner_product(values.begin(), values.end(), weights.numbers.begin(), Number{0});
  };
  return (weighted_sum_at(original + step) - weighted_sum_at(original - step)) / (2 * step);
}

}  // namespace

void CheckGradients(CaseGraph& graph, TF_Output y) {
  const Value result = graph.Run({y})[0];
  const Value weights = RandomValue(result.dtype, result.dims, /*seed=*/0);
  TF_Output dy = graph.AddConstant(weights);
  std::set<TF_Operation*> ancestors;
  CollectAncestors(y.oper, ancestors);

  int checked = 0;
  for (auto& [x, value] : graph.feeds()) {
    if (!IsDoublePrecision(value.dtype) && !IsSinglePrecision(value.dtype)) continue;
    if (!ancestors.contains(x.oper)) continue;
    TF_Output dx = {};
    Checked(
        [&](TF_Status* status) { TF_AddGradients(graph.graph(), &y, 1, &x, 1, &dy, status, &dx); });
    if (dx.oper == nullptr) throw std::runtime_error("an input has no gradient; mark it const");
    const Value actual = graph.Run({dx})[0];

    // Numbers that are not probed keep the gradient's own value.
    Value expected = {value.dtype, value.dims, actual.numbers};
    expected.numbers.resize(value.numbers.size());
    const bool is_precise = IsDoublePrecision(value.dtype) && IsDoublePrecision(result.dtype);
    const size_t stride = value.numbers.size() / kMostProbesPerInput | 1;
    for (size_t i = 0; i < value.numbers.size(); i += stride) {
      expected.numbers[i] = Slope(graph, y, weights, value.numbers[i], is_precise ? 1e-6 : 0x1p-8);
    }
    const std::string difference = Difference(actual, expected, is_precise ? 1e-5 : 2e-2);
    if (!difference.empty()) {
      throw std::runtime_error(absl::StrCat("gradient ", checked, ": ", difference));
    }
    ++checked;
  }
  if (checked == 0) throw std::runtime_error("grad found no input to differentiate by");
}

}  // namespace runnel::optest
