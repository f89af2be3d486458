// Ops that treat the last axis of a dense or sparse tensor as a set.
#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "core/op/op.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

// An element of one of a tensor's sets. It has a number or a text, according to the dtype.
struct Member {
  int64_t set;  // The set's flat index in Sets::shape.
  int64_t number;
  std::string_view text;

  auto operator<=>(const Member&) const = default;
};

struct Sets {
  Shape shape;                  // The tensor's, less its last axis.
  std::vector<Member> members;  // Sorted and distinct.
};

// `set_of` says to which set an element of `values` belongs.
Sets Collect(Shape shape, const Tensor& values, FunctionRef<int64_t(int64_t)> set_of) {
  std::vector<Member> members;
  members.reserve(values.num_elements());
  for (int64_t i = 0; i < values.num_elements(); ++i) {
    members.push_back(values.dtype() == DType::kString
                          ? Member{set_of(i), 0, values.data<TString>()[i]}
                          : Member{set_of(i), IntAt(values, i), {}});
  }
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  return {std::move(shape), std::move(members)};
}

StatusOr<Shape> ShapeOfSets(const Shape& shape) {
  RN_REQUIRE(shape.rank() >= 2, "a tensor of sets must have rank 2 or more, but has shape ", shape);
  Shape sets = shape.Slice(0, shape.rank() - 1);
  RN_RETURN_IF_ERROR(CountElements(sets).status());
  return sets;
}

StatusOr<Sets> DenseSets(const KernelContext& context, int index) {
  const Tensor& values = context.input(index);
  RN_ASSIGN_OR_RETURN(const Shape shape, ShapeOfSets(values.shape()));
  return Collect(shape, values, [&](int64_t i) { return i / values.dim(-1); });
}

StatusOr<Sets> SparseSets(const KernelContext& context, int first) {
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::ReadInBounds(context, first));
  if (context.attrs()["validate_indices"].AsBool()) RN_RETURN_IF_ERROR(sparse.CheckOrder());
  RN_ASSIGN_OR_RETURN(const Shape shape, ShapeOfSets(sparse.dense_shape()));
  return Collect(shape, context.input(first + 1),
                 [&](int64_t i) { return FlatIndex(sparse[i], shape); });
}

StatusOr<std::vector<Member>> Combine(const std::string& operation, const Sets& a, const Sets& b) {
  std::vector<Member> result;
  const auto out = std::back_inserter(result);
  const std::string name = absl::AsciiStrToLower(operation);
  if (name == "a-b") {
    std::ranges::set_difference(a.members, b.members, out);
  } else if (name == "b-a") {
    std::ranges::set_difference(b.members, a.members, out);
  } else if (name == "intersection") {
    std::ranges::set_intersection(a.members, b.members, out);
  } else {
    RN_REQUIRE(name == "union",
               "set_operation must be 'a-b', 'b-a', 'intersection' or 'union', but is '", operation,
               "'");
    std::ranges::set_union(a.members, b.members, out);
  }
  return result;
}

void WriteSparse(KernelContext& context, Shape shape, std::span<const Member> members) {
  const int64_t count = std::ssize(members);
  const bool is_text = context.output_type(1) == DType::kString;
  int64_t* indices = context.Allocate(0, {count, shape.rank() + 1}).data<int64_t>();
  Tensor values(is_text ? DType::kString : DType::kInt64, {count});
  int64_t largest = 0;
  for (int64_t i = 0, place = 0; i < count; ++i) {
    place = i > 0 && members[i].set == members[i - 1].set ? place + 1 : 0;
    largest = std::max(largest, place + 1);
    indices = std::ranges::copy(CoordinatesOf(members[i].set, shape), indices).out;
    *indices++ = place;
    if (is_text) {
      values.data<TString>()[i] = members[i].text;
    } else {
      values.data<int64_t>()[i] = members[i].number;
    }
  }
  context.set_output(1, is_text ? values : Converted(values, context.output_type(1)));
  shape.push_back(largest);
  context.set_output(2, Tensor::Vector<int64_t>(shape));
}

// Dense operands take one input and sparse ones three, so the number of inputs tells them apart.
bool FirstIsDense(int num_inputs) { return num_inputs < 6; }
bool SecondIsDense(int num_inputs) { return num_inputs == 2; }

Status SetOperation(KernelContext& context) {
  const int inputs = context.num_inputs();
  RN_ASSIGN_OR_RETURN(const Sets a,
                      FirstIsDense(inputs) ? DenseSets(context, 0) : SparseSets(context, 0));
  RN_ASSIGN_OR_RETURN(const Sets b, SecondIsDense(inputs) ? DenseSets(context, 1)
                                                          : SparseSets(context, inputs - 3));
  RN_REQUIRE(a.shape == b.shape,
             "the operands must agree in all but their last dimension, but begin with ", a.shape,
             " and ", b.shape);
  RN_ASSIGN_OR_RETURN(const auto members,
                      Combine(context.attrs()["set_operation"].AsString(), a, b));
  WriteSparse(context, a.shape, members);
  return OkStatus();
}

StatusOr<int64_t> OperandRank(const ShapeContext& context, int first, bool is_dense) {
  if (is_dense) {
    RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputOfRankAtLeast(first, 2));
    return shape.rank();
  }
  RN_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseInput(context, first));
  return sizes.rank;
}

Status SetOperationShape(ShapeContext& context) {
  const int inputs = context.num_inputs();
  RN_ASSIGN_OR_RETURN(const int64_t a, OperandRank(context, 0, FirstIsDense(inputs)));
  RN_ASSIGN_OR_RETURN(const int64_t b,
                      OperandRank(context, FirstIsDense(inputs) ? 1 : 3, SecondIsDense(inputs)));
  RN_REQUIRE(MergeDims(a, b).ok(), "the operands have the ranks ", a, " and ", b);
  SetSparseOutput(context, {.rank = std::max(a, b)});
  return OkStatus();
}

Status SetSize(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Sets sets, SparseSets(context, 0));
  int32_t* sizes = context.AllocateZeros(0, sets.shape).data<int32_t>();
  for (const Member& member : sets.members) ++sizes[member.set];
  return OkStatus();
}

constexpr OpEntry SetOperationOp(std::string_view name, std::string_view inputs) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "result_indices: int64; result_values: T; result_shape: int64",
          .attrs =
              "set_operation: string; validate_indices: bool = true; "
              "T: {int8, int16, int32, int64, uint8, uint16, string}",
          .shape = SetOperationShape,
          .kernel = KernelFrom<SetOperation>,
          .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    SetOperationOp("DenseToDenseSetOperation", "set1: T; set2: T"),
    SetOperationOp("DenseToSparseSetOperation",
                   "set1: T; set2_indices: int64; set2_values: T; set2_shape: int64"),
    SetOperationOp("SparseToSparseSetOperation",
                   "set1_indices: int64; set1_values: T; set1_shape: int64; "
                   "set2_indices: int64; set2_values: T; set2_shape: int64"),
    {.name = "SetSize",
     .inputs = "set_indices: int64; set_values: T; set_shape: int64",
     .outputs = "size: int32",
     .attrs =
         "validate_indices: bool = true; T: {int8, int16, int32, int64, uint8, uint16, string}",
     .kernel = KernelFrom<SetSize>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
