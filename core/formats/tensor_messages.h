// Tensors and shapes, to and from upb messages. Private to core/formats.
//
// Here and in the other *_messages.h, a written message
// points into the value that it was written from.
#pragma once

#include <cstdint>

#include "core/formats/proto/tensor.upb.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/upb_support.h"

namespace runnel {

StatusOr<PartialShape> ReadPartialShape(const runnel_pb_TensorShapeProto* proto);
// A shape that a tensor can have.
StatusOr<Shape> ReadShape(const runnel_pb_TensorShapeProto* proto);
void WriteShape(const PartialShape& shape, runnel_pb_TensorShapeProto* proto, Arena& arena);

// How many more bytes may be made by repeating values.
struct FillBudget {
  int64_t bytes = kMaxRepeatFillBytes;
};

StatusOr<Tensor> ReadTensor(const runnel_pb_TensorProto* proto, FillBudget& budget);
// For a message whose type and shape are stored elsewhere. Without a budget it must hold every
// element.
StatusOr<Tensor> ReadElements(const runnel_pb_TensorProto* proto, DType type, const Shape& shape,
                              FillBudget* budget);

enum class TensorEncoding : uint8_t {
  kRaw,      // Bytes in `tensor_content`, for the types that have such a form.
  kListed,   // Every element in the list for its type.
  kCompact,  // As kRaw, but one listed value for a scalar or a large uniform tensor.
};

void WriteTensor(const Tensor& tensor, TensorEncoding encoding, runnel_pb_TensorProto* proto,
                 Arena& arena);

// Makes every element of a bool tensor that was filled from a file 0 or 1.
void NormalizeBools(Tensor& tensor);

}  // namespace runnel
