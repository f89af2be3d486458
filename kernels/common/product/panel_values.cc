#include "kernels/common/product/panel_values.h"

#include <algorithm>

#include "core/tensor/buffer_pool.h"
#include "kernels/common/product/float_product.h"

namespace runnel {

// The pool of a run that restores the variables would otherwise keep all of the old panels.
PanelValues::~PanelValues() {
  const BufferPool::Scope heap(nullptr);
  panels_.Reset();
}

void PanelValues::Unpack(Tensor& original) const {
  const int64_t panel_width = PackedSize(1, 1);
  const auto* from = panels_.data<float>();
  for (int64_t first = 0; first < layout_.columns; first += panel_width) {
    const int64_t width = std::min(panel_width, layout_.columns - first);
    for (int64_t row = 0; row < layout_.rows; ++row, from += panel_width) {
      float* to = original.data<float>() + row * layout_.row_stride + first * layout_.column_stride;
      if (layout_.column_stride == 1) {
        std::copy_n(from, width, to);
      } else {
        for (int64_t i = 0; i < width; ++i) to[i * layout_.column_stride] = from[i];
      }
    }
  }
}

}  // namespace runnel
