// The ops on tensor arrays. The scalar `flow` that they pass on only orders them.
#include <memory>
#include <vector>

#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/movement/rows.h"
#include "kernels/common/resource/handle_op.h"
#include "kernels/list/array_names.h"
#include "kernels/list/tensor_array.h"
#include "kernels/list/tensor_list.h"

namespace runnel {
namespace {

using ArrayBody = Status (*)(KernelContext&, TensorArray&);

Status RunLocked(ArrayBody body, KernelContext& context, TensorArray& array) {
  const std::scoped_lock lock(array.mutex());
  RN_RETURN_IF_ERROR(array.CheckOpen());
  return body(context, array);
}

// Runs `kBody` on the array that is input 0.
template <ArrayBody kBody>
Status OnArray(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(TensorArray * array, ObjectIn<TensorArray>(context.input(0)));
  return RunLocked(kBody, context, *array);
}

void PassFlow(KernelContext& context) {
  context.set_output(0, context.input(context.num_inputs() - 1));
}

Status CreateShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 0).status());
  const AttrMap& attrs = context.attrs();
  context.set_output_handle(0, {{attrs["element_shape"].AsShape(), attrs["dtype"].AsType()}});
  if (context.num_outputs() > 1) context.set_output(1, PartialShape::Scalar());
  return OldHandleShape(context);
}

Status Create(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const int64_t size, ScalarInput(context, 0, "size"));
  RN_REQUIRE(size >= 0, "size must not be negative, but is ", size);
  const AttrMap& attrs = context.attrs();
  const TensorArray::Options options = {
      .type = attrs["dtype"].AsType(),
      .element_shape = attrs["element_shape"].AsShape(),
      .may_grow = attrs["dynamic_size"].AsBool(),
      .clear_after_read = attrs["clear_after_read"].AsBool(),
      .identical_shapes = attrs["identical_element_shapes"].AsBool()};
  context.set_output(
      0, Tensor::OfHandle(DType::kResource, std::make_shared<TensorArray>(options, size)));
  if (context.num_outputs() > 1) context.AllocateZeros(1, {});
  return OkStatus();
}

PartialShape KnownItemShape(const ShapeContext& context) {
  const HandleData data = context.input_handle(0);
  return data.empty() ? PartialShape() : data[0].shape;
}

Status GradientShape(ShapeContext& context) {
  if (context.num_inputs() == 2) context.set_output_handle(0, context.input_handle(0));
  if (context.num_outputs() > 1) context.set_output(1, PartialShape::Scalar());
  return OldHandleShape(context);
}

Status Gradient(KernelContext& context, TensorArray& array) {
  PartialShape leading = PartialShape::Scalar();
  if (context.num_inputs() > 2) {
    RN_ASSIGN_OR_RETURN(leading, SpelledShape(context.input(2)));
    RN_REQUIRE(leading.IsFullyKnown(), "shape_to_prepend is not fully known: ", leading);
  }
  RN_ASSIGN_OR_RETURN(context.output(0),
                      array.Gradient(context.attrs()["source"].AsString(), leading.dims()));
  if (context.num_outputs() > 1) context.AllocateZeros(1, {});
  return OkStatus();
}

Status Size(KernelContext& context, TensorArray& array) {
  context.set_output(0, Tensor::Scalar(static_cast<int32_t>(array.size())));
  return OkStatus();
}

Status Close(KernelContext& /*context*/, TensorArray& array) {
  array.Close();
  return OkStatus();
}

Status ReadShape(ShapeContext& context) {
  context.set_output(0, KnownItemShape(context));
  return context.InputOfRank(1, 0).status();
}

Status Read(KernelContext& context, TensorArray& array) {
  RN_ASSIGN_OR_RETURN(const int64_t index, ScalarInput(context, 1, "index"));
  RN_RETURN_IF_ERROR(array.CheckType(context.output_type(0)));
  RN_ASSIGN_OR_RETURN(context.output(0), array.Read(index));
  return OkStatus();
}

Status Write(KernelContext& context, TensorArray& array) {
  RN_ASSIGN_OR_RETURN(const int64_t index, ScalarInput(context, 1, "index"));
  PassFlow(context);
  return array.Write(index, context.input(2));
}

// Items that have been read, in the form that rows.h takes.
struct ReadItems {
  std::vector<Tensor> values;
  std::vector<const Tensor*> pointers;
};

// Reads the items at `indices`, or all of them if that is null. `shape` describes the result's
// rows, and must be known if there are none.
StatusOr<ReadItems> ReadMany(TensorArray& array, const Tensor* indices, const PartialShape& shape) {
  const int64_t count = indices != nullptr ? indices->num_elements() : array.whole_size();
  if (count == 0 && !shape.IsFullyKnown()) {
    return Unimplemented("there are no items, and their shape ", shape, " is not fully known");
  }
  ReadItems items;
  for (int64_t i = 0; i < count; ++i) {
    RN_ASSIGN_OR_RETURN(Tensor value, array.Read(indices != nullptr ? IntAt(*indices, i) : i));
    items.values.push_back(std::move(value));
  }
  for (const Tensor& value : items.values) items.pointers.push_back(&value);
  return items;
}

bool HasIndices(const auto& context) { return context.num_inputs() > 2; }

Status GatherShape(ShapeContext& context) {
  PartialShape leading = {kUnknownDim};
  if (HasIndices(context)) {
    RN_ASSIGN_OR_RETURN(leading, context.InputOfRank(1, 1));
  }
  RN_ASSIGN_OR_RETURN(
      const PartialShape item,
      MergeShapes(KnownItemShape(context), context.attrs()["element_shape"].AsShape()));
  context.set_output(0, ConcatShapes(leading, item));
  return OkStatus();
}

Status Gather(KernelContext& context, TensorArray& array) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const DType type = context.output_type(0);
  RN_RETURN_IF_ERROR(array.CheckType(type));
  RN_RETURN_IF_ERROR(array.RefineElementShape(context.attrs()["element_shape"].AsShape()));
  const Tensor* indices = HasIndices(context) ? &context.input(1) : nullptr;
  RN_ASSIGN_OR_RETURN(const ReadItems items, ReadMany(array, indices, array.element_shape()));
  RN_ASSIGN_OR_RETURN(context.output(0), StackItems(type, array.element_shape(), items.pointers));
  return OkStatus();
}

Status ConcatShape(ShapeContext& context) {
  context.set_output(1, {kUnknownDim});
  return OkStatus();
}

Status Concat(KernelContext& context, TensorArray& array) {
  const DType type = context.output_type(0);
  RN_RETURN_IF_ERROR(array.CheckType(type));
  const PartialShape& rows = context.attrs()["element_shape_except0"].AsShape();
  RN_ASSIGN_OR_RETURN(const ReadItems items, ReadMany(array, nullptr, rows));
  std::vector<int64_t> lengths;
  lengths.reserve(items.values.size());
  for (const Tensor& item : items.values) lengths.push_back(item.rank() > 0 ? item.dim(0) : 0);
  RN_ASSIGN_OR_RETURN(context.output(0), ConcatItems(type, rows, items.pointers, lengths));
  context.set_output(1, Tensor::Vector<int64_t>(lengths));
  return OkStatus();
}

Status Scatter(KernelContext& context, TensorArray& array) {
  const Tensor& indices = context.input(1);
  const Tensor rows = context.input(2).Kept();
  RN_RETURN_IF_ERROR(array.CheckType(rows.dtype()));
  RN_RETURN_IF_ERROR(CheckIndexPerRow(rows, indices));
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    RN_RETURN_IF_ERROR(array.Write(IntAt(indices, i), rows.Row(i)));
  }
  PassFlow(context);
  return OkStatus();
}

Status Unpack(KernelContext& context, TensorArray& array) {
  const Tensor rows = context.input(1).Kept();
  RN_RETURN_IF_ERROR(RowShape(rows.shape()).status());
  std::vector<Tensor> items(rows.dim(0));
  for (int64_t i = 0; i < rows.dim(0); ++i) items[i] = rows.Row(i);
  PassFlow(context);
  return array.WriteAll(items);
}

Status Split(KernelContext& context, TensorArray& array) {
  RN_ASSIGN_OR_RETURN(const std::vector<Tensor> parts,
                      SplitRows(context.input(1).Kept(), context.input(2)));
  PassFlow(context);
  return array.WriteAll(parts);
}

// The V2 ops name an array by two strings. Without a body, this makes an array.
class NamedArrayKernel final : public Kernel {
 public:
  explicit NamedArrayKernel(ArrayBody body) : body_(body) {}

  Status Init(const KernelSetup& setup) override {
    names_ =
        setup.resources.GetOrCreate<ArrayNames>("", [] { return std::make_shared<ArrayNames>(); });
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    if (body_ == nullptr) {
      RN_RETURN_IF_ERROR(Create(context));
    } else {
      RN_ASSIGN_OR_RETURN(const auto array, names_->Find(context.input(0)));
      RN_RETURN_IF_ERROR(RunLocked(body_, context, *array));
    }
    if (body_ == nullptr || body_ == Gradient) {
      context.set_output(0, names_->Name(context.output(0).scalar<Handle>()));
    }
    return OkStatus();
  }

 private:
  ArrayBody body_;
  std::shared_ptr<ArrayNames> names_;
};

template <ArrayBody kBody>
constexpr OpEntry NamedArrayOp(std::string_view name, std::string_view inputs, OpEntry shared) {
  shared.name = name;
  shared.inputs = inputs;
  shared.effect = Effect::kOtherState;
  shared.kernel = []() -> std::unique_ptr<Kernel> {
    return std::make_unique<NamedArrayKernel>(kBody);
  };
  return shared;
}

constexpr OpEntry WriterWith(KernelFactory kernel) {
  return {.outputs = "flow_out: float", .attrs = "T: type", .shape = ScalarShape, .kernel = kernel};
}

constexpr OpEntry kWrite = WriterWith(KernelFrom<OnArray<Write>>);
constexpr OpEntry kScatter = WriterWith(KernelFrom<OnArray<Scatter>>);
constexpr OpEntry kSplit = WriterWith(KernelFrom<OnArray<Split>>);
constexpr OpEntry kRead = {.outputs = "value: dtype",
                           .attrs = "dtype: type",
                           .shape = ReadShape,
                           .kernel = KernelFrom<OnArray<Read>>};
constexpr OpEntry kGather = {.outputs = "value: dtype",
                             .attrs = "dtype: type; element_shape: shape = { unknown_rank: true }",
                             .shape = GatherShape,
                             .kernel = KernelFrom<OnArray<Gather>>};
constexpr OpEntry kConcat = {
    .outputs = "value: dtype; lengths: int64",
    .attrs = "dtype: type; element_shape_except0: shape = { unknown_rank: true }",
    .shape = ConcatShape,
    .kernel = KernelFrom<OnArray<Concat>>};
constexpr OpEntry kSize = {.outputs = "size: int32",
                           .shape = ScalarShape,
                           .kernel = KernelFrom<OnArray<Size>>,
                           .gradient = NoGradient};
constexpr OpEntry kClose = {.kernel = KernelFrom<OnArray<Close>>, .gradient = NoGradient};
constexpr OpEntry kGradient = {.outputs = "grad_handle: resource; flow_out: float",
                               .attrs = "source: string",
                               .shape = GradientShape,
                               .kernel = KernelFrom<OnArray<Gradient>>,
                               .gradient = NoGradient};

constexpr OpEntry kOps[] = {
    HandleOp("TensorArrayV3", "size: int32",
             {.outputs = "handle: resource; flow: float",
              .attrs = "dtype: type; element_shape: shape = { unknown_rank: true }; "
                       "dynamic_size: bool = false; clear_after_read: bool = true; "
                       "identical_element_shapes: bool = false; tensor_array_name: string = ''",
              .shape = CreateShape,
              .kernel = KernelFrom<Create>,
              .gradient = NoGradient}),
    HandleOp("TensorArrayGradV3", "handle: resource; flow_in: float", kGradient),
    HandleOp("TensorArrayGradWithShape",
             "handle: resource; flow_in: float; shape_to_prepend: int32", kGradient),
    HandleOp("TensorArrayReadV3", "handle: resource; index: int32; flow_in: float", kRead),
    HandleOp("TensorArrayWriteV3", "handle: resource; index: int32; value: T; flow_in: float",
             kWrite),
    HandleOp("TensorArrayGatherV3", "handle: resource; indices: int32; flow_in: float", kGather),
    HandleOp("TensorArrayScatterV3", "handle: resource; indices: int32; value: T; flow_in: float",
             kScatter),
    HandleOp("TensorArrayConcatV3", "handle: resource; flow_in: float", kConcat),
    HandleOp("TensorArraySplitV3", "handle: resource; value: T; lengths: int64; flow_in: float",
             kSplit),
    HandleOp("TensorArraySizeV3", "handle: resource; flow_in: float", kSize),
    HandleOp("TensorArrayCloseV3", "handle: resource", kClose),

    NamedArrayOp<nullptr>("TensorArrayV2", "size: int32",
                          {.outputs = "handle: string",
                           .attrs = "dtype: type; element_shape: shape = { unknown_rank: true }; "
                                    "dynamic_size: bool = false; clear_after_read: bool = true; "
                                    "tensor_array_name: string = ''",
                           .traits = kStateful,
                           .shape = CreateShape,
                           .gradient = NoGradient}),
    NamedArrayOp<Gradient>("TensorArrayGradV2", "handle: string; flow_in: float",
                           {.outputs = "grad_handle: string",
                            .attrs = "source: string",
                            .traits = kStateful,
                            .shape = GradientShape,
                            .gradient = NoGradient}),
    NamedArrayOp<Read>("TensorArrayReadV2", "handle: string; index: int32; flow_in: float", kRead),
    NamedArrayOp<Write>("TensorArrayWriteV2",
                        "handle: string; index: int32; value: T; flow_in: float", kWrite),
    NamedArrayOp<Gather>("TensorArrayGatherV2", "handle: string; indices: int32; flow_in: float",
                         kGather),
    NamedArrayOp<Scatter>("TensorArrayScatterV2",
                          "handle: string; indices: int32; value: T; flow_in: float", kScatter),
    NamedArrayOp<Concat>("TensorArrayConcatV2", "handle: string; flow_in: float", kConcat),
    NamedArrayOp<Split>("TensorArraySplitV2",
                        "handle: string; value: T; lengths: int64; flow_in: float", kSplit),
    NamedArrayOp<Size>("TensorArraySizeV2", "handle: string; flow_in: float", kSize),
    NamedArrayOp<Close>("TensorArrayCloseV2", "handle: string", kClose),

    HandleOp("TensorArray", "size: int32",
             {.outputs = "handle: Ref(string)",
              .attrs = "dtype: type; dynamic_size: bool = false; clear_after_read: bool = true; "
                       "tensor_array_name: string = ''; "
                       "element_shape: shape = { unknown_rank: true }",
              .shape = CreateShape,
              .kernel = KernelFrom<Create>,
              .gradient = NoGradient}),
    HandleOp("TensorArrayRead", "handle: Ref(string); index: int32; flow_in: float", kRead),
    HandleOp("TensorArrayWrite", "handle: Ref(string); index: int32; value: T; flow_in: float",
             kWrite),
    HandleOp("TensorArrayGather", "handle: Ref(string); indices: int32; flow_in: float", kGather),
    HandleOp("TensorArrayPack", "handle: Ref(string); flow_in: float", kGather),
    HandleOp("TensorArrayScatter", "handle: Ref(string); indices: int32; value: T; flow_in: float",
             kScatter),
    HandleOp("TensorArrayUnpack", "handle: Ref(string); value: T; flow_in: float",
             WriterWith(KernelFrom<OnArray<Unpack>>)),
    HandleOp("TensorArrayConcat", "handle: Ref(string); flow_in: float", kConcat),
    HandleOp("TensorArraySplit", "handle: Ref(string); value: T; lengths: int64; flow_in: float",
             kSplit),
    HandleOp("TensorArraySize", "handle: Ref(string); flow_in: float", kSize),
    HandleOp("TensorArrayClose", "handle: Ref(string)", kClose),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
