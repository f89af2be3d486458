// Tensors as the op tests see them: written as terms, compared, and passed through the C API.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/testing/syntax.h"
#include "tensorflow/c/tf_tensor.h"

namespace runnel::optest {

// Wide enough for every value of every numeric dtype.
using Number = long double;

// No value means an unknown rank, and -1 an unknown dimension.
using StaticShape = std::optional<std::vector<int64_t>>;

using TensorPointer = std::shared_ptr<TF_Tensor>;

struct Value {
  TF_DataType dtype = TF_FLOAT;
  std::vector<int64_t> dims;
  std::vector<Number> numbers;  // Two for each complex element.
  std::vector<std::string> strings;
};

// These throw std::runtime_error if the term is of another kind.
Number ToNumber(const Term& term);
TF_DataType ToDType(const Term& term);
StaticShape ToShape(const Term& term);

// `seed` picks the random values. Strings get `temp_folder` in place of $TMP.
Value ToValue(const Term& term, uint64_t seed, const std::string& temp_folder);

// Uniform in [-1, 1).
Value RandomValue(TF_DataType dtype, const std::vector<int64_t>& dims, uint64_t seed);

TensorPointer ToTensor(const Value& value);
Value FromTensor(const TF_Tensor* tensor);

// Whether values of this dtype are floating-point or complex.
bool IsInexact(TF_DataType dtype);

// How `actual` departs from `expected`; empty if it does not. An `expected` that has no elements
// listed stands for any.
std::string Difference(const Value& actual, const Value& expected, std::optional<double> tolerance);

std::string ShapeText(const StaticShape& shape);

}  // namespace runnel::optest
