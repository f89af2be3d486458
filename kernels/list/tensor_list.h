// The value behind the TensorList ops, and what those ops share.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/variant/variant_value.h"
#include "kernels/list/item_tree.h"

namespace runnel {

// A sequence of tensors of one type. An item without a value stands for zeros. A copy shares
// the items, and takes constant time.
class TensorList final : public VariantValue {
 public:
  static constexpr std::string_view kKind = "tensor list";
  static constexpr int64_t kUnlimited = -1;

  TensorList(DType type, PartialShape element_shape, int64_t max_size = kUnlimited)
      : type_(type), element_shape_(std::move(element_shape)), max_size_(max_size) {}

  std::string_view kind() const override { return kKind; }
  DType type() const { return type_; }
  const PartialShape& element_shape() const { return element_shape_; }
  int64_t size() const { return size_; }

  // Null if the item has no value, or does not exist.
  const Tensor* Find(int64_t index) const { return items_.Find(index); }
  // Visits the items that have a value, in order, until a visit fails.
  Status ForEachItem(FunctionRef<Status(int64_t index, const Tensor& item)> visit) const {
    return items_.ForEach(visit);
  }

  Status CheckType(DType type) const;
  Status CheckIndex(int64_t index) const;
  Status CheckItem(const Tensor& item) const;

  void Resize(int64_t size);
  // Lengthens the list if necessary. Neither the item nor the index is checked.
  Status Set(int64_t index, Tensor item);
  Status PushBack(Tensor item);
  // The list must not be empty. The result may have no value.
  Tensor PopBack();

  StatusOr<Handle> Plus(const VariantValue& other) const override;
  StatusOr<bool> TryAdding(const VariantValue& other) override;
  StatusOr<Handle> Zeroed() const override;

 private:
  Status Add(const TensorList& terms);

  DType type_;
  PartialShape element_shape_;
  int64_t max_size_;
  int64_t size_ = 0;
  // Only the items with a value. So reserving costs nothing, and nor does the gradient of reading
  // one item, however long the list.
  ItemTree items_;
};

// The list that is input 0, which must hold `type`.
StatusOr<const TensorList*> InputList(const KernelContext& context, DType type);
// Makes output 0 an empty list of the attr "element_dtype".
TensorList& NewList(KernelContext& context, PartialShape element_shape,
                    int64_t max_size = TensorList::kUnlimited);

// The shape that a vector spells, with -1 for what is unknown; the scalar -1 is an unknown rank.
StatusOr<PartialShape> SpelledShape(const Tensor& dims);
// What `list` and the spelled shape `dims` together say of the items.
StatusOr<PartialShape> ElementShape(const TensorList& list, const Tensor& dims);
// An int32 input that must be a scalar.
StatusOr<int64_t> ScalarInput(const KernelContext& context, int index, std::string_view name);

// For shape rules: what is known of the items of the list that is input 0.
StatusOr<PartialShape> KnownElementShape(const ShapeContext& context);
// The same, together with the shape that input `dims_index` spells.
StatusOr<PartialShape> KnownElementShape(ShapeContext& context, int dims_index);
// Output 0 is a list with such items.
Status SetListOutput(ShapeContext& context, const PartialShape& element_shape);

// For gradients: a list as long as `list`, of zeros of `type`.
Value ListOfZerosLike(Value list, DType type);

}  // namespace runnel
