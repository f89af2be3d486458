// Packed weights as the only copy of their values.
#pragma once

#include <utility>

#include "core/op/packed_value.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

// A float matrix that MultiplyLoops::pack has copied without scales.
class PanelValues final : public PackedValue {
 public:
  // `layout` is that of the dense matrix that was packed. Its data is not used.
  PanelValues(Tensor panels, const simd::Matrix& layout)
      : panels_(std::move(panels)), layout_(layout) {}
  ~PanelValues() override;

  void Unpack(Tensor& original) const override;

 private:
  Tensor panels_;
  const simd::Matrix layout_;
};

}  // namespace runnel
