// Variant values that hold tensors, and the arithmetic that their gradients need.
#pragma once

#include <algorithm>
#include <string_view>

#include "core/tensor/tensor.h"

namespace runnel {

// A tensor list, optional, map or ragged tensor. It never changes while more than one handle points
// to it.
class VariantValue : public Object {
 public:
  static constexpr std::string_view kKind = "tensor list, optional, map or ragged tensor";
  // Adding and zeroing recurse through values that hold each other.
  static constexpr int kMaxNesting = 100;

  bool holds_resources() const final { return holds_resources_; }

  // `other` is of the same class.
  virtual StatusOr<Handle> Plus(const VariantValue& other) const = 0;
  // Becomes that sum if it costs less than a new one, and says whether it did.
  virtual StatusOr<bool> TryAdding(const VariantValue& /*other*/) { return false; }
  virtual StatusOr<Handle> Zeroed() const = 0;

 protected:
  // Call before holding `tensor`. INVALID_ARGUMENT if that would nest values too deeply.
  Status NoteNesting(const Tensor& tensor) {
    holds_resources_ |= tensor.dtype() == DType::kResource;
    return tensor.dtype() == DType::kVariant ? NoteVariants(tensor) : OkStatus();
  }
  // Call before holding what `other` holds.
  void NoteContentsOf(const VariantValue& other) {
    nesting_ = std::max(nesting_, other.nesting_);
    holds_resources_ |= other.holds_resources_;
  }

 private:
  Status NoteVariants(const Tensor& variants);

  int nesting_ = 1;
  bool holds_resources_ = false;
};

// The sum of two tensors of one type and shape, which hold numbers or variant values.
StatusOr<Tensor> AddValues(const Tensor& a, const Tensor& b);
// The same for variants, of which one may be changed if nothing else can see it.
StatusOr<Tensor> AddVariantsInPlace(Tensor a, Tensor b);
// Whether nothing but this tensor can see the variant at a flat index.
bool IsSoleOwner(const Tensor& variants, int64_t index);
// Zeros of the same type and shape. Variant values keep their structure.
StatusOr<Tensor> ZeroValues(const Tensor& like);

}  // namespace runnel
