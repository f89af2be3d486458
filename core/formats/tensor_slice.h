// Boxes within a tensor. A partitioned variable is saved as one slice for each partition.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/tensor/tensor.h"

namespace runnel {

// As a length: the whole of that dimension.
inline constexpr int64_t kWholeDim = -1;

// A box that is known to lie within a valid shape.
class TensorSlice {
 public:
  // INVALID_ARGUMENT if the box does not fit.
  static StatusOr<TensorSlice> Create(const Shape& full_shape, Shape starts, Shape lengths);
  // `full_shape` must be valid.
  static TensorSlice Whole(const Shape& full_shape);
  // The full shape, then "start,length" or "-" for each dimension: "4 6 0,2:-" is the first two
  // rows of a 4 by 6 matrix. The empty text, which asks for a whole tensor, gives nothing.
  static StatusOr<std::optional<TensorSlice>> Parse(std::string_view text);

  const Shape& full_shape() const { return full_shape_; }
  const Shape& starts() const { return starts_; }
  const Shape& lengths() const { return lengths_; }  // As given, so perhaps kWholeDim.
  Shape shape() const;
  bool IsWhole() const { return shape() == full_shape_; }

  // What this has in common with a slice of the same tensor, perhaps with no elements.
  TensorSlice Intersect(const TensorSlice& other) const;

  // The key under which checkpoints store this slice of the tensor `name`. It starts with a NUL.
  std::string Key(std::string_view name) const;

 private:
  TensorSlice() = default;

  Shape full_shape_;
  Shape starts_;
  Shape lengths_;
};

// In the form that Parse reads.
void AppendText(std::string& out, const TensorSlice& slice);

// INVALID_ARGUMENT if two of these slices of one tensor have an element in common.
Status CheckApart(std::span<const TensorSlice> slices);

// Copies the elements that two slices of one tensor have in common, between tensors that hold them.
void CopyOverlap(const TensorSlice& from_slice, const Tensor& from, const TensorSlice& to_slice,
                 Tensor& to);

}  // namespace runnel
