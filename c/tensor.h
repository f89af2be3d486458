// What a TF_Tensor is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "c/boundary.h"
#include "core/tensor/tensor.h"
#include "tensorflow/c/tf_tensor.h"

// The buffer is marked as exposed: the caller may write to it at any time between calls.
struct TF_Tensor {
  runnel::Tensor tensor;    // First, so that an array of TF_Tensor* is one of Tensor* too.
  size_t spare_bytes = 0;   // What the caller gave beyond the needs of the shape.
  bool is_adopted = false;  // Whether the memory is the caller's own.
};

namespace runnel::c {

// Hands a tensor to the caller: as it is if nothing else sees its memory, and otherwise a copy.
TF_Tensor* NewTensorHandle(Tensor tensor);

inline DType FromC(TF_DataType type) { return static_cast<DType>(type); }
inline TF_DataType ToC(DType type) { return static_cast<TF_DataType>(type); }

// A negative `num_dims` is an unknown rank. Throws to the guard if the shape is impossible.
PartialShape PartialShapeFromC(const int64_t* dims, int num_dims);

}  // namespace runnel::c
