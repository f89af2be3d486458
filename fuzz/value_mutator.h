// Makes and changes shapes, tensors and attrs.
#pragma once

#include "core/op/signature.h"
#include "fuzz/random.h"

namespace runnel::fuzz {

int64_t RandomDim(Random& random);
Shape RandomShape(Random& random);
// One of `allowed`, or of all types if that is empty.
DType RandomType(DTypeSet allowed, Random& random);

// `type` must not be a handle's. These keep tensors small, by emptying those that would not be.
Tensor RandomTensor(DType type, const Shape& shape, Random& random);
// Repeats the elements of `tensor` as needed.
Tensor Resized(const Tensor& tensor, Shape shape, Random& random);
Tensor MutatedTensor(const Tensor& tensor, Random& random);

// A value of the kind that `spec` asks for, close to `current` if that is one.
AttrValue MutatedAttr(const AttrSpec& spec, const AttrValue& current, Random& random);

}  // namespace runnel::fuzz
