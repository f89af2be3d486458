// Arithmetic on shapes and axes for gradient rules. Each result is a constant where it can be, and
// int32 unless an argument has another type.
#pragma once

#include <vector>

#include "core/op/builder.h"

namespace runnel {

Value RankOf(Value value);
// `axis`, which may count from the end, as a scalar that counts from the first axis of `value`.
Value AxisOf(Value value, Value axis);
// The size of `value` along an axis that AxisOf gave.
Value DimOf(Value value, Value axis);

// vector[begin:end] for scalar bounds.
Value Subvector(Value vector, Value begin, Value end);
// matrix[:, column].
Value Column(Value matrix, int column);
// The product of a vector's elements.
Value ProductOf(Value vector);
Value Flattened(Value value);
// The sum of all elements.
Value TotalOf(Value value);
// 0, 1, ..., count - 1.
Value Iota(Value count);
// Joins vectors.
Value Joined(std::vector<Value> vectors);

}  // namespace runnel
