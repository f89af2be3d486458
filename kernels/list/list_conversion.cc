// Turning tensors into tensor lists, and back.
#include <vector>

#include "kernels/common/movement/rows.h"
#include "kernels/list/tensor_list.h"

namespace runnel {
namespace {

// The dimensions of `tensor` after the first.
Value RowDims(Value tensor) {
  Builder& builder = *tensor.builder;
  const StatusOr<PartialShape> known = RowShape(tensor.shape());
  if (known.ok() && known->IsFullyKnown()) return builder.Ints(known->dims());
  return Apply("Slice", {ShapeVector(tensor), builder.Ints({1}), builder.Ints({-1})});
}

// The element shape of a list that holds any number of rows of `tensor` in each item.
Value PartDims(Value tensor) {
  Builder& builder = *tensor.builder;
  return Apply("ConcatV2", {builder.Ints({kUnknownDim}), RowDims(tensor), builder.Int(0)});
}

std::vector<const Tensor*> AllItems(const TensorList& list) {
  std::vector<const Tensor*> items(list.size());
  for (int64_t i = 0; i < list.size(); ++i) items[i] = list.Find(i);
  return items;
}

Status FromTensorShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape rows, RowShape(context.input(0)));
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, context.InputAsShape(1));
  RN_RETURN_IF_ERROR(MergeShapes(element_shape, rows).status());
  return SetListOutput(context, element_shape);
}

Status FromTensor(KernelContext& context) {
  const Tensor tensor = context.input(0).Kept();
  RN_ASSIGN_OR_RETURN(const PartialShape rows, RowShape(tensor.shape()));
  RN_ASSIGN_OR_RETURN(PartialShape element_shape, SpelledShape(context.input(1)));
  RN_REQUIRE(element_shape.Admits(rows.dims()), "the rows of ", tensor,
             " do not have the element shape ", element_shape);
  RN_REQUIRE(tensor.dim(0) <= INT32_MAX, "a list cannot have ", tensor.dim(0), " items");
  TensorList& list = NewList(context, std::move(element_shape));
  // Empty rows cost the tensor nothing, so it can have billions. Reserving room for all refuses too
  // many in one step, where the list would grow until the memory is gone.
  std::vector<Tensor> items;
  items.reserve(tensor.dim(0));
  const int64_t row_size = rows.num_elements();
  for (int64_t i = 0; i < tensor.dim(0); ++i)
    items.push_back(tensor.View(i * row_size, rows.dims()));
  for (Tensor& item : items) RN_RETURN_IF_ERROR(list.Set(list.size(), std::move(item)));
  return OkStatus();
}

void FromTensorGradient(GradientContext& context) {
  const Value tensor = context.input(0);
  context.Set(0,
              Apply("TensorListStack", {context.gradient(), RowDims(tensor)},
                    {{"element_dtype", tensor.type()}, {"num_elements", tensor.shape().dim(0)}}));
}

Status StackShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 0).status());
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, KnownElementShape(context, 1));
  const int64_t size = std::max(context.attrs()["num_elements"].AsInt(), kUnknownDim);
  context.set_output(0, ConcatShapes({size}, element_shape));
  return OkStatus();
}

Status Stack(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const TensorList* list, InputList(context, context.output_type(0)));
  const int64_t expected = context.attrs()["num_elements"].AsInt();
  RN_REQUIRE(expected == kUnknownDim || expected == list->size(), "expected a list of ", expected,
             " items, but it has ", list->size());
  RN_ASSIGN_OR_RETURN(const PartialShape shape, ElementShape(*list, context.input(1)));
  RN_ASSIGN_OR_RETURN(context.output(0),
                      StackItems(list->type(), shape, AllItems(*list), context.output_memory(0)));
  return OkStatus();
}

void StackGradient(GradientContext& context) {
  context.Set(0, Apply("TensorListFromTensor", {context.gradient(), RowDims(context.gradient())}));
}

Status GatherShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, KnownElementShape(context, 2));
  context.set_output(0, ConcatShapes({context.input(1).num_elements()}, element_shape));
  return OkStatus();
}

Status Gather(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const TensorList* list, InputList(context, context.output_type(0)));
  RN_ASSIGN_OR_RETURN(const PartialShape shape, ElementShape(*list, context.input(2)));
  std::vector<const Tensor*> items;
  for (const int32_t index : context.input(1).flat<int32_t>()) {
    RN_RETURN_IF_ERROR(list->CheckIndex(index));
    items.push_back(list->Find(index));
  }
  RN_ASSIGN_OR_RETURN(context.output(0),
                      StackItems(list->type(), shape, items, context.output_memory(0)));
  return OkStatus();
}

// An item that is gathered twice gets the sum of both gradients.
void GatherGradient(GradientContext& context) {
  Builder& builder = context.builder();
  Value indices = Apply("Reshape", {context.input(1), builder.Ints({-1})});
  Value rows = context.gradient();
  if (kNumberTypes.contains(rows.type())) {
    const std::vector<Value> unique = builder.ApplyAll("Unique", 2, {indices});
    indices = unique[0];
    rows = Apply("UnsortedSegmentSum", {rows, unique[1], Apply("Size", {indices})});
  }
  context.Set(0, Apply("TensorListScatterIntoExistingList",
                       {ListOfZerosLike(context.input(0), rows.type()), rows, indices}));
}

// Row i becomes item `indices[i]`, and the list grows to hold it.
Status ScatterRows(const Tensor& tensor, const Tensor& indices, TensorList& list) {
  RN_RETURN_IF_ERROR(CheckIndexPerRow(tensor, indices));
  const Tensor rows = tensor.Kept();
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    const int32_t index = indices.data<int32_t>()[i];
    RN_REQUIRE(index >= 0, "indices must not be negative, but one is ", index);
    RN_RETURN_IF_ERROR(list.Set(index, rows.Row(i)));
  }
  return OkStatus();
}

Status ScatterShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, context.InputAsShape(2));
  return SetListOutput(context, element_shape);
}

Status Scatter(KernelContext& context) {
  int64_t size = kUnknownDim;
  if (context.num_inputs() > 3) {
    RN_ASSIGN_OR_RETURN(size, ScalarInput(context, 3, "num_elements"));
    RN_REQUIRE(size >= kUnknownDim, "num_elements must be -1 or more, but is ", size);
  }
  RN_ASSIGN_OR_RETURN(PartialShape element_shape, SpelledShape(context.input(2)));
  TensorList& list = NewList(context, std::move(element_shape));
  if (size != kUnknownDim) {
    list.Resize(size);
    for (const int32_t index : context.input(1).flat<int32_t>()) {
      RN_RETURN_IF_ERROR(list.CheckIndex(index));
    }
  }
  return ScatterRows(context.input(0), context.input(1), list);
}

Value GatheredGradient(GradientContext& context, Value tensor, Value indices) {
  return Apply("TensorListGather", {context.gradient(), indices, RowDims(tensor)}, context.attrs());
}

void ScatterGradient(GradientContext& context) {
  context.Set(0, GatheredGradient(context, context.input(0), context.input(1)));
}

Status ScatterIntoShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRankAtLeast(1, 1).status());
  RN_RETURN_IF_ERROR(context.InputOfRank(2, 1).status());
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, KnownElementShape(context));
  return SetListOutput(context, element_shape);
}

Status ScatterInto(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(TensorList * list, ForwardObject<TensorList>(context));
  RN_RETURN_IF_ERROR(list->CheckType(context.input(1).dtype()));
  return ScatterRows(context.input(1), context.input(2), *list);
}

void ScatterIntoGradient(GradientContext& context) {
  const Value tensor = context.input(1);
  const Value indices = context.input(2);
  const Value rest = Apply("TensorListScatterIntoExistingList",
                           {context.gradient(), Apply("ZerosLike", {tensor}), indices});
  context.Set(0, Apply("TensorListResize", {rest, Apply("TensorListLength", {context.input(0)})}));
  context.Set(1, GatheredGradient(context, tensor, indices));
}

// What the list's element shape and the op's own say of the items' rows.
StatusOr<PartialShape> SharedRowShape(const PartialShape& of_list, const PartialShape& of_op) {
  RN_ASSIGN_OR_RETURN(const PartialShape list_rows, RowShape(of_list));
  RN_ASSIGN_OR_RETURN(const PartialShape op_rows, RowShape(of_op));
  return MergeShapes(list_rows, op_rows);
}

Status ConcatShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape known, KnownElementShape(context));
  PartialShape given = context.attrs()["element_shape"].AsShape();
  if (context.num_inputs() > 1) {
    RN_ASSIGN_OR_RETURN(given, context.InputAsShape(1));
  }
  PartialShape rows = PartialShape::Scalar();  // A list of scalars is refused only when it runs.
  if (known.rank() != 0) {
    RN_ASSIGN_OR_RETURN(rows, SharedRowShape(known, given));
  }
  context.set_output(0, ConcatShapes({kUnknownDim}, rows));
  context.set_output(1, {kUnknownDim});
  return OkStatus();
}

// The number of rows that all items with a value have, if there is one.
int64_t CommonLength(std::span<const Tensor* const> items) {
  std::optional<int64_t> common;
  for (const Tensor* item : items) {
    if (item == nullptr || item->rank() == 0) continue;
    if (common.value_or(item->dim(0)) != item->dim(0)) return kUnknownDim;
    common = item->dim(0);
  }
  return common.value_or(kUnknownDim);
}

Status Concat(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const TensorList* list, InputList(context, context.output_type(0)));
  PartialShape given = context.attrs()["element_shape"].AsShape();
  std::span<const int64_t> leading_dims;
  if (context.num_inputs() > 1) {
    RN_ASSIGN_OR_RETURN(given, SpelledShape(context.input(1)));
    leading_dims = context.input(2).flat<int64_t>();
  }
  RN_ASSIGN_OR_RETURN(const PartialShape rows, SharedRowShape(list->element_shape(), given));

  const std::vector<const Tensor*> items = AllItems(*list);
  int64_t declared = list->element_shape().dim(0);
  if (declared < 0) declared = given.dim(0);
  const int64_t usual = declared >= 0 ? declared : CommonLength(items);
  const std::span<int64_t> lengths = context.Allocate(1, {list->size()}).flat<int64_t>();
  for (size_t i = 0; i < items.size(); ++i) {
    lengths[i] = declared < 0 && i < leading_dims.size() ? leading_dims[i] : usual;
    if (items[i] != nullptr) lengths[i] = items[i]->rank() > 0 ? items[i]->dim(0) : 0;
  }
  RN_ASSIGN_OR_RETURN(context.output(0),
                      ConcatItems(list->type(), rows, items, lengths, context.output_memory(0)));
  return OkStatus();
}

void ConcatGradient(GradientContext& context) {
  const Value rows = context.gradient();
  context.Set(0, Apply("TensorListSplit", {rows, PartDims(rows), context.output(1)}));
}

Status SplitShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(2, 1).status());
  RN_ASSIGN_OR_RETURN(const PartialShape element_shape, context.InputAsShape(1));
  RN_RETURN_IF_ERROR(SharedRowShape(element_shape, context.input(0)).status());
  return SetListOutput(context, element_shape);
}

Status Split(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(PartialShape element_shape, SpelledShape(context.input(1)));
  RN_ASSIGN_OR_RETURN(std::vector<Tensor> parts,
                      SplitRows(context.input(0).Kept(), context.input(2)));
  TensorList& list = NewList(context, std::move(element_shape));
  for (Tensor& part : parts) RN_RETURN_IF_ERROR(list.Set(list.size(), std::move(part)));
  return OkStatus();
}

void SplitGradient(GradientContext& context) {
  const Value element_shape = PartDims(context.input(0));
  context.Set(0, Apply("TensorListConcatV2", {context.gradient(), element_shape, context.input(2)},
                       context.attrs().Subset({"element_dtype"})));
}

constexpr std::string_view kShapedListAttrs = "element_dtype: type; shape_type: {int32, int64}";

constexpr OpEntry ToListOp(std::string_view name, std::string_view inputs, ShapeRule shape,
                           KernelFactory kernel, GradientRule gradient) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output_handle: variant",
          .attrs = kShapedListAttrs,
          .shape = shape,
          .kernel = kernel,
          .gradient = gradient};
}

constexpr OpEntry kOps[] = {
    ToListOp("TensorListFromTensor", "tensor: element_dtype; element_shape: shape_type",
             FromTensorShape, KernelFrom<FromTensor>, FromTensorGradient),
    ToListOp("TensorListScatter",
             "tensor: element_dtype; indices: int32; element_shape: shape_type", ScatterShape,
             KernelFrom<Scatter>, ScatterGradient),
    ToListOp("TensorListScatterV2",
             "tensor: element_dtype; indices: int32; element_shape: shape_type; "
             "num_elements: int32",
             ScatterShape, KernelFrom<Scatter>, ScatterGradient),
    ToListOp("TensorListSplit", "tensor: element_dtype; element_shape: shape_type; lengths: int64",
             SplitShape, KernelFrom<Split>, SplitGradient),
    {.name = "TensorListScatterIntoExistingList",
     .inputs = "input_handle: variant; tensor: element_dtype; indices: int32",
     .outputs = "output_handle: variant",
     .attrs = "element_dtype: type",
     .shape = ScatterIntoShape,
     .kernel = KernelFrom<ScatterInto>,
     .gradient = ScatterIntoGradient},
    {.name = "TensorListStack",
     .inputs = "input_handle: variant; element_shape: int32",
     .outputs = "tensor: element_dtype",
     .attrs = "element_dtype: type; num_elements: int = -1",
     .shape = StackShape,
     .kernel = KernelFrom<Stack>,
     .gradient = StackGradient},
    {.name = "TensorListGather",
     .inputs = "input_handle: variant; indices: int32; element_shape: int32",
     .outputs = "values: element_dtype",
     .attrs = "element_dtype: type",
     .shape = GatherShape,
     .kernel = KernelFrom<Gather>,
     .gradient = GatherGradient},
    {.name = "TensorListConcat",
     .inputs = "input_handle: variant",
     .outputs = "tensor: element_dtype; lengths: int64",
     .attrs = "element_dtype: type; element_shape: shape = { unknown_rank: true }",
     .shape = ConcatShape,
     .kernel = KernelFrom<Concat>,
     .gradient = ConcatGradient},
    {.name = "TensorListConcatV2",
     .inputs = "input_handle: variant; element_shape: shape_type; leading_dims: int64",
     .outputs = "tensor: element_dtype; lengths: int64",
     .attrs = kShapedListAttrs,
     .shape = ConcatShape,
     .kernel = KernelFrom<Concat>,
     .gradient = ConcatGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
