// Element-wise arithmetic on tensors of variant values.
#include "kernels/common/variant/variant_value.h"

#include <algorithm>
#include <typeinfo>

#include "core/op/device_kernel.h"
#include "kernels/common/variant/accumulate.h"

namespace runnel {
namespace {

StatusOr<const VariantValue*> ValueOf(const Handle& handle) {
  const auto* value = dynamic_cast<const VariantValue*>(handle.get());
  RN_REQUIRE(value != nullptr, "expected a ", VariantValue::kKind, ", but the variant holds ",
             handle != nullptr ? StrCat("a ", handle->kind()) : "nothing");
  return value;
}

StatusOr<Handle> AddHandles(const Handle& a, const Handle& b) {
  if (a == nullptr && b == nullptr) return Handle();
  RN_ASSIGN_OR_RETURN(const VariantValue* left, ValueOf(a));
  RN_ASSIGN_OR_RETURN(const VariantValue* right, ValueOf(b));
  RN_REQUIRE(typeid(*left) == typeid(*right),
             "cannot add variants of different kinds: ", left->kind(), " and ", right->kind());
  return left->Plus(*right);
}

// On the device of either, if that can.
StatusOr<Tensor> AddNumbers(const Tensor& a, const Tensor& b) {
  if (Device* device = DeviceOf(a.memory() != nullptr ? a : b)) {
    RN_ASSIGN_OR_RETURN(const Op* add, FindOp("AddV2"));
    if (FindDeviceKernel(*add, {{"T", a.dtype()}}, *device) != nullptr) {
      RN_ASSIGN_OR_RETURN(const std::vector<Tensor> sum, EvaluateOn(*device, "AddV2", {a, b}));
      return sum[0];
    }
  }
  Tensor sum = a.memory() != nullptr ? a.MovedTo(nullptr) : a.Clone();
  RN_RETURN_IF_ERROR(AddTo(sum, b.MovedTo(nullptr)));
  return sum;
}

}  // namespace

Status VariantValue::NoteVariants(const Tensor& variants) {
  for (const Handle& handle : variants.flat<Handle>()) {
    const auto* inner = dynamic_cast<const VariantValue*>(handle.get());
    if (inner == nullptr) continue;
    RN_REQUIRE(inner->nesting_ < kMaxNesting, "lists and optionals may be nested at most ",
               kMaxNesting, " deep");
    nesting_ = std::max(nesting_, inner->nesting_ + 1);
    holds_resources_ |= inner->holds_resources_;
  }
  return OkStatus();
}

StatusOr<Tensor> AddValues(const Tensor& a, const Tensor& b) {
  RN_REQUIRE(a.dtype() == b.dtype() && a.shape() == b.shape(), "cannot add ", a, " and ", b);
  if (a.dtype() != DType::kVariant) {
    RN_REQUIRE(kNumberTypes.contains(a.dtype()), "cannot add tensors of type ", a.dtype());
    return AddNumbers(a, b);
  }
  Tensor sum(DType::kVariant, a.shape());
  for (int64_t i = 0; i < sum.num_elements(); ++i) {
    RN_ASSIGN_OR_RETURN(sum.data<Handle>()[i],
                        AddHandles(a.data<Handle>()[i], b.data<Handle>()[i]));
  }
  return sum;
}

StatusOr<Tensor> AddVariantsInPlace(Tensor a, Tensor b) {
  if (a.rank() != 0 || b.rank() != 0) return AddValues(a, b);
  for (const auto& [sum, term] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (!IsSoleOwner(*sum, 0)) continue;
    auto* changed = dynamic_cast<VariantValue*>(sum->scalar<Handle>().get());
    const auto* other = dynamic_cast<const VariantValue*>(term->scalar<Handle>().get());
    if (changed == nullptr || other == nullptr || typeid(*changed) != typeid(*other)) break;
    RN_ASSIGN_OR_RETURN(const bool has_added, changed->TryAdding(*other));
    if (has_added) return std::move(*sum);
  }
  return AddValues(a, b);
}

bool IsSoleOwner(const Tensor& variants, int64_t index) {
  return variants.is_exclusive() && variants.data<Handle>()[index].use_count() == 1;
}

StatusOr<Tensor> ZeroValues(const Tensor& like) {
  Tensor zeros = Tensor::ZerosIn(like.memory(), like.dtype(), like.shape());
  if (like.dtype() != DType::kVariant) return zeros;
  for (int64_t i = 0; i < zeros.num_elements(); ++i) {
    if (like.data<Handle>()[i] == nullptr) continue;
    RN_ASSIGN_OR_RETURN(const VariantValue* value, ValueOf(like.data<Handle>()[i]));
    RN_ASSIGN_OR_RETURN(zeros.data<Handle>()[i], value->Zeroed());
  }
  return zeros;
}

}  // namespace runnel
