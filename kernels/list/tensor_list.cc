// The tensor list, and the helpers of its ops.
#include "kernels/list/tensor_list.h"

#include <algorithm>
#include <memory>

#include "core/op/resource.h"

namespace runnel {

Status TensorList::CheckType(DType type) const {
  RN_REQUIRE(type == type_, "the list holds ", type_, ", not ", type);
  return OkStatus();
}

Status TensorList::CheckIndex(int64_t index) const {
  RN_REQUIRE(index >= 0 && index < size_, "there is no item ", index, " in a list of ", size_);
  return OkStatus();
}

Status TensorList::CheckItem(const Tensor& item) const {
  RN_REQUIRE(item.dtype() == type_ && element_shape_.Admits(item.shape()), "a list of ", type_,
             element_shape_, " cannot hold ", item);
  return OkStatus();
}

void TensorList::Resize(int64_t size) {
  if (size < size_) items_.Truncate(size);
  size_ = size;
}

Status TensorList::Set(int64_t index, Tensor item) {
  RN_RETURN_IF_ERROR(NoteNesting(item));
  if (item.buffer()->is_exposed()) item = item.Kept();
  items_.Set(index, std::move(item));
  size_ = std::max(size_, index + 1);
  return OkStatus();
}

Status TensorList::PushBack(Tensor item) {
  RN_RETURN_IF_ERROR(CheckItem(item));
  RN_REQUIRE(max_size_ == kUnlimited || size_ < max_size_, "the list is full, with ", size_,
             " items");
  return Set(size_, std::move(item));
}

Tensor TensorList::PopBack() {
  const Tensor* found = Find(size_ - 1);
  Tensor last = found != nullptr ? *found : Tensor();
  Resize(size_ - 1);
  return last;
}

Status TensorList::Add(const TensorList& terms) {
  RN_REQUIRE(terms.type_ == type_ && terms.size_ == size_, "cannot add a list of ", size_, " ",
             type_, " tensors and one of ", terms.size_, " ", terms.type_, " tensors");
  RN_ASSIGN_OR_RETURN(element_shape_, MergeShapes(element_shape_, terms.element_shape_));
  NoteContentsOf(terms);
  return items_.Add(terms.items_);
}

StatusOr<Handle> TensorList::Plus(const VariantValue& other) const {
  auto sum = std::make_shared<TensorList>(*this);
  RN_RETURN_IF_ERROR(sum->Add(static_cast<const TensorList&>(other)));
  return sum;
}

StatusOr<bool> TensorList::TryAdding(const VariantValue& other) {
  const auto& terms = static_cast<const TensorList&>(other);
  if (terms.items_.count() > items_.count() || terms.max_size_ != max_size_) return false;
  RN_RETURN_IF_ERROR(Add(terms));
  return true;
}

StatusOr<Handle> TensorList::Zeroed() const {
  auto zeros = std::make_shared<TensorList>(*this);
  RN_ASSIGN_OR_RETURN(zeros->items_, items_.Zeroed());
  return zeros;
}

StatusOr<const TensorList*> InputList(const KernelContext& context, DType type) {
  RN_ASSIGN_OR_RETURN(const TensorList* list, ObjectIn<TensorList>(context.input(0)));
  RN_RETURN_IF_ERROR(list->CheckType(type));
  return list;
}

TensorList& NewList(KernelContext& context, PartialShape element_shape, int64_t max_size) {
  auto list = std::make_shared<TensorList>(context.attrs()["element_dtype"].AsType(),
                                           std::move(element_shape), max_size);
  TensorList& result = *list;
  context.set_output(0, Tensor::OfHandle(DType::kVariant, std::move(list)));
  return result;
}

StatusOr<PartialShape> SpelledShape(const Tensor& dims) {
  if (dims.rank() == 0 && IntAt(dims, 0) == kUnknownDim) return PartialShape();
  RN_REQUIRE(dims.rank() == 1 && dims.num_elements() <= kMaxRank,
             "an element shape must be a vector of dimensions or the scalar -1, but is ", dims);
  Shape shape = IntsAsShape(dims);
  for (const int64_t dim : shape) {
    RN_REQUIRE(dim >= kUnknownDim, "the element shape ", shape, " has a dimension below -1");
  }
  return PartialShape(std::move(shape));
}

StatusOr<PartialShape> ElementShape(const TensorList& list, const Tensor& dims) {
  RN_ASSIGN_OR_RETURN(const PartialShape spelled, SpelledShape(dims));
  return MergeShapes(list.element_shape(), spelled);
}

StatusOr<int64_t> ScalarInput(const KernelContext& context, int index, std::string_view name) {
  const Tensor& value = context.input(index);
  RN_REQUIRE(value.rank() == 0, name, " must be a scalar, but has shape ", value.shape());
  return value.scalar<int32_t>();
}

StatusOr<PartialShape> KnownElementShape(const ShapeContext& context) {
  const HandleData data = context.input_handle(0);
  if (data.size() != 1) return PartialShape();
  const AttrValue* type = context.attrs().Find("element_dtype");
  RN_REQUIRE(type == nullptr || type->AsType() == data[0].type, "the list holds ", data[0].type,
             ", not ", type->AsType());
  return data[0].shape;
}

StatusOr<PartialShape> KnownElementShape(ShapeContext& context, int dims_index) {
  RN_ASSIGN_OR_RETURN(const PartialShape known, KnownElementShape(context));
  RN_ASSIGN_OR_RETURN(const PartialShape spelled, context.InputAsShape(dims_index));
  return MergeShapes(known, spelled);
}

Status SetListOutput(ShapeContext& context, const PartialShape& element_shape) {
  context.set_output(0, PartialShape::Scalar());
  context.set_output_handle(0, {{element_shape, context.attrs()["element_dtype"].AsType()}});
  return OkStatus();
}

Value ListOfZerosLike(Value list, DType type) {
  const Value shape = Apply("TensorListElementShape", {list}, {{"shape_type", DType::kInt32}});
  return Apply("TensorListReserve", {shape, Apply("TensorListLength", {list})},
               {{"element_dtype", type}});
}

}  // namespace runnel
