// A sparse tensor as three strings or variants: its indices, values and shape.
#include <algorithm>
#include <memory>

#include "core/formats/tensor_proto.h"
#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

constexpr int kParts = 3;

struct BoxedTensor final : Object {
  static constexpr std::string_view kKind = "tensor";
  std::string_view kind() const override { return kKind; }
  explicit BoxedTensor(Tensor tensor) : value(std::move(tensor)) {}

  const Tensor value;
};

Status Store(const Tensor& part, Tensor& serialized, int64_t at) {
  RN_REQUIRE(!kHandleTypes.contains(part.dtype()), "cannot serialize ", part);
  if (serialized.dtype() == DType::kString) {
    serialized.data<TString>()[at] = SerializeTensorProto(part);
  } else {
    serialized.data<Handle>()[at] = std::make_shared<BoxedTensor>(part.Kept());
  }
  return OkStatus();
}

StatusOr<Tensor> Load(const Tensor& serialized, int64_t at, DType type) {
  Tensor part;
  if (serialized.dtype() == DType::kString) {
    RN_ASSIGN_OR_RETURN(part, ParseTensorProto(serialized.data<TString>()[at].view()));
  } else {
    RN_ASSIGN_OR_RETURN(const BoxedTensor* box, ObjectIn<BoxedTensor>(serialized.View(at, {})));
    part = box->value;
  }
  RN_REQUIRE(part.dtype() == type, "element ", at, " holds ", part, ", not ", type);
  return part;
}

template <bool kMany>
Status SerializedShape(ShapeContext& context) {
  context.set_output(0, kMany ? PartialShape{kUnknownDim, kParts} : PartialShape{kParts});
  return SparseInput(context, 0).status();
}

Status SerializeOne(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  for (int i = 0; i < kParts; ++i)
    RN_RETURN_IF_ERROR(Store(context.input(i), context.output(0), i));
  return OkStatus();
}

// Serializes each row along the first axis.
Status SerializeMany(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::ReadInBounds(context, 0));
  RN_RETURN_IF_ERROR(sparse.CheckOrder());
  RN_REQUIRE(sparse.rank() > 1, "the rank must be at least 2, but the shape is ",
             sparse.dense_shape());
  Tensor& serialized = context.Allocate(0, {sparse.dense_shape()[0], kParts});
  const Tensor shape = Tensor::Vector<int64_t>(sparse.dense_shape().Slice(1));
  for (int64_t row = 0, end = 0; row < serialized.dim(0); ++row) {
    const int64_t begin = end;
    std::vector<int64_t> indices;
    for (; end < sparse.size() && sparse[end][0] == row; ++end) {
      indices.insert(indices.end(), sparse[end].begin() + 1, sparse[end].end());
    }
    const Tensor parts[] = {IntTensor(DType::kInt64, {end - begin, sparse.rank() - 1}, indices),
                            context.input(1).View(begin, {end - begin}), shape};
    for (int i = 0; i < kParts; ++i) {
      RN_RETURN_IF_ERROR(Store(parts[i], serialized, row * kParts + i));
    }
  }
  return OkStatus();
}

template <bool kMany>
Status DeserializedShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape,
                      kMany ? context.InputOfRank(0, 2) : context.InputOfRankAtLeast(0, 1));
  RN_REQUIRE(MergeDims(shape.dim(-1), kParts).ok() && shape.num_elements() != 0,
             "expected triples of indices, values and shape, but the shape is ", shape);
  SetSparseOutput(context, {});
  return OkStatus();
}

// The arrangement of the triples gives the leading axes. The others take the largest sizes.
Status Deserialize(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& serialized = context.input(0);
  Shape shape = serialized.shape().Slice(0, serialized.rank() - 1);
  const Shape leading = shape;
  std::vector<int64_t> all_indices;
  std::vector<Tensor> all_values;
  for (int64_t item = 0; item < leading.num_elements(); ++item) {
    RN_ASSIGN_OR_RETURN(const Tensor indices, Load(serialized, item * kParts, DType::kInt64));
    RN_ASSIGN_OR_RETURN(const Tensor values,
                        Load(serialized, item * kParts + 1, context.output_type(1)));
    RN_ASSIGN_OR_RETURN(const Tensor dims, Load(serialized, item * kParts + 2, DType::kInt64));
    RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::Read(indices, values, dims));
    if (item == 0) shape.append(sparse.dense_shape());
    RN_REQUIRE(leading.rank() + sparse.rank() == shape.rank(), "sparse tensor ", item,
               " has another rank than the first: its shape is ", sparse.dense_shape());
    for (int axis = 0; axis < sparse.rank(); ++axis) {
      int64_t& size = shape[leading.rank() + axis];
      size = std::max(size, sparse.dense_shape()[axis]);
    }
    const Shape place = CoordinatesOf(item, leading);
    for (int64_t i = 0; i < sparse.size(); ++i) {
      all_indices.insert(all_indices.end(), place.begin(), place.end());
      all_indices.insert(all_indices.end(), sparse[i].begin(), sparse[i].end());
    }
    all_values.push_back(values);
  }
  context.set_output(1, JoinRows(all_values));
  context.set_output(
      0, IntTensor(DType::kInt64, {context.output(1).dim(0), shape.rank()}, all_indices));
  context.set_output(2, Tensor::Vector<int64_t>(shape));
  return OkStatus();
}

template <bool kMany>
constexpr OpEntry SerializeOp(std::string_view name) {
  return {.name = name,
          .inputs = "sparse_indices: int64; sparse_values: T; sparse_shape: int64",
          .outputs = "serialized_sparse: out_type",
          .attrs = "T: type; out_type: {string, variant} = DT_STRING",
          .shape = SerializedShape<kMany>,
          .kernel = KernelFrom<(kMany ? SerializeMany : SerializeOne)>,
          .gradient = RefuseContinuousInputs};
}

template <bool kMany>
constexpr OpEntry DeserializeOp(std::string_view name) {
  return {
      .name = name,
      .inputs = kMany ? "serialized_sparse: string" : "serialized_sparse: Tserialized",
      .outputs = "sparse_indices: int64; sparse_values: dtype; sparse_shape: int64",
      .attrs = kMany ? "dtype: type" : "dtype: type; Tserialized: {string, variant} = DT_STRING",
      .shape = DeserializedShape<kMany>,
      .kernel = KernelFrom<Deserialize>,
      .gradient = RefuseContinuousInputs};
}

constexpr OpEntry kOps[] = {
    SerializeOp<false>("SerializeSparse"),
    SerializeOp<true>("SerializeManySparse"),
    DeserializeOp<false>("DeserializeSparse"),
    DeserializeOp<true>("DeserializeManySparse"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
