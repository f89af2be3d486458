// TFE_InferShapes: an op's shape rule, applied to shapes that the caller gives.
#include <algorithm>

#include "c/eager/op.h"
#include "c/tensor.h"
#include "core/base/float_mode.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
namespace {

using OwnedList = std::unique_ptr<TF_ShapeAndTypeList, decltype(&TF_DeleteShapeAndTypeList)>;

// A null list is an empty one.
std::vector<ShapeAndType> FromList(const TF_ShapeAndTypeList* list) {
  std::vector<ShapeAndType> items;
  if (list == nullptr) return items;
  for (const TF_ShapeAndType& item : Array(list->items, list->num_items, "items")) {
    items.push_back({PartialShapeFromC(item.dims, item.num_dims), FromC(item.dtype)});
  }
  return items;
}

OwnedList ToList(std::span<const ShapeAndType> items) {
  OwnedList list(TF_NewShapeAndTypeList(static_cast<int>(items.size())), TF_DeleteShapeAndTypeList);
  if (list == nullptr) throw std::bad_alloc();
  for (int i = 0; i < list->num_items; ++i) {
    const PartialShape& shape = items[i].shape;
    TF_ShapeAndTypeListSetShape(list.get(), i, shape.dims().data(), shape.rank());
    TF_ShapeAndTypeListSetDtype(list.get(), i, ToC(items[i].type));
  }
  return list;
}

struct GivenInput {
  ShapeAndType described;
  const Tensor* value = nullptr;
  PartialShape value_as_shape;
  HandleData handle;
};

// Shapes seldom depend on types, so callers may leave those out. Any allowed type then serves.
DType StandInType(const AttrSpec& spec) {
  if (spec.default_value) return spec.default_value->AsType();
  for (int number = 1; number < kNumDTypes; ++number) {
    const auto type = static_cast<DType>(number);
    if (spec.allowed_types.contains(type)) return type;
  }
  return DType::kFloat;
}

class GivenShapes final : public ShapeContext {
 public:
  explicit GivenShapes(std::vector<GivenInput> inputs) : inputs_(std::move(inputs)) {}

  Status Infer(const TFE_Op& op) {
    RN_RETURN_IF_ERROR(op.first_error);
    const Signature& signature = op.op->signature;
    for (const GivenInput& input : inputs_) {
      input_types_.push_back(input.value != nullptr ? input.value->dtype() : input.described.type);
    }
    attrs_ = AttrsSoFar(op);
    RN_RETURN_IF_ERROR(InferAttrs(signature, input_types_, attrs_));
    for (const AttrSpec& spec : signature.attrs) {
      if (spec.kind == AttrKind::kType && !spec.is_list && !IsValid(attrs_[spec.name].AsType())) {
        attrs_.Set(spec.name, StandInType(spec));
      }
    }
    RN_RETURN_IF_ERROR(CompleteAttrs(signature, attrs_));
    if (auto declared = WithoutUndeclaredAttrs(*op.op, attrs_)) attrs_ = *declared;
    RN_ASSIGN_OR_RETURN(const std::vector<DType> expected, ExpandTypes(signature.inputs, attrs_));
    for (size_t i = 0; i < std::min(expected.size(), inputs_.size()); ++i) {
      if (inputs_[i].value == nullptr) input_types_[i] = expected[i];
    }
    RN_RETURN_IF_ERROR(CheckInputTypes(signature, attrs_, input_types_));
    RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes(signature.outputs, attrs_));
    for (const DType type : types) outputs.push_back({{}, type});
    output_handles.resize(outputs.size());
    op_ = op.op.get();
    const OpEntry* entry = op.op->entry;
    const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
    if (entry == nullptr || entry->shape == nullptr) return OkStatus();
    return WithContext(entry->shape(*this), signature.name);
  }

  std::vector<ShapeAndType> outputs;
  std::vector<HandleData> output_handles;

 private:
  const Op* op() const override { return op_; }
  const AttrMap& attrs() const override { return attrs_; }
  int num_inputs() const override { return static_cast<int>(inputs_.size()); }
  int num_outputs() const override { return static_cast<int>(outputs.size()); }
  DType input_type(int index) const override { return BaseType(input_types_[index]); }
  PartialShape input(int index) const override {
    const GivenInput& given = inputs_[index];
    return given.value != nullptr ? given.value->shape() : given.described.shape;
  }
  const Tensor* input_value(int index) override { return inputs_[index].value; }
  std::optional<std::vector<std::optional<int64_t>>> input_elements(int index) override {
    const PartialShape& spelled = inputs_[index].value_as_shape;
    if (!spelled.has_rank() || !input(index).Admits({spelled.rank()})) {
      return ShapeContext::input_elements(index);
    }
    std::vector<std::optional<int64_t>> elements;
    for (const int64_t dim : spelled.dims()) {
      elements.push_back(dim < 0 ? std::nullopt : std::optional(dim));
    }
    return elements;
  }
  HandleData input_handle(int index) const override { return inputs_[index].handle; }
  void set_output(int index, PartialShape shape) override {
    outputs[index].shape = std::move(shape);
  }
  void set_output_handle(int index, const HandleData& data) override {
    output_handles[index] = data;
  }

  const std::vector<GivenInput> inputs_;
  std::vector<DType> input_types_;
  const Op* op_ = nullptr;
  AttrMap attrs_;
};

// The result is for TF_DeleteShapeAndTypeListArray.
TF_ShapeAndTypeList** ToListArray(std::span<const HandleData> handles) {
  std::vector<OwnedList> lists;
  for (const HandleData& data : handles) lists.push_back(ToList(data));
  auto** array = new TF_ShapeAndTypeList*[lists.size()];
  std::ranges::transform(lists, array, [](OwnedList& list) { return list.release(); });
  return array;
}

}  // namespace

extern "C" void TFE_InferShapes(TFE_Op* op, TF_ShapeAndTypeList* input_shapes,
                                TF_Tensor** input_tensors,
                                TF_ShapeAndTypeList* input_tensor_as_shapes,
                                TF_ShapeAndTypeList** input_resource_shapes_and_types,
                                TF_ShapeAndTypeList** output_shapes,
                                TF_ShapeAndTypeList*** output_resource_shapes_and_types,
                                TF_Status* status) {
  Guard(status, [&]() -> Status {
    Required(output_shapes, "output_shapes");
    const std::vector<ShapeAndType> as_shapes = FromList(input_tensor_as_shapes);
    std::vector<GivenInput> inputs;
    for (const ShapeAndType& described : FromList(input_shapes)) {
      const size_t i = inputs.size();
      GivenInput& input = inputs.emplace_back(described);
      if (input_tensors != nullptr && input_tensors[i] != nullptr) {
        input.value = &input_tensors[i]->tensor;
      }
      if (i < as_shapes.size()) input.value_as_shape = as_shapes[i].shape;
      if (input_resource_shapes_and_types != nullptr) {
        input.handle = FromList(input_resource_shapes_and_types[i]);
      }
    }
    GivenShapes shapes(std::move(inputs));
    RN_RETURN_IF_ERROR(shapes.Infer(Required(op, "op")));
    OwnedList outputs = ToList(shapes.outputs);
    if (output_resource_shapes_and_types != nullptr) {
      *output_resource_shapes_and_types = ToListArray(shapes.output_handles);
    }
    *output_shapes = outputs.release();
    return OkStatus();
  });
}

}  // namespace runnel::c
