// The check of class numbers that every kernel of the sparse cross-entropy makes.
#pragma once

#include "core/tensor/tensor.h"
#include "kernels/common/device/device_routines.h"

namespace runnel {

// `logits` is a matrix. The labels may be in any memory.
inline Status CheckLabels(const Tensor& logits, const Tensor& given_labels) {
  const int64_t classes = logits.dim(1);
  RN_REQUIRE(classes > 0, "there must be at least one class, but logits have the shape ",
             logits.shape());
  const Tensor labels = gpu::IndicesToCheck(given_labels, 0, classes);
  for (int64_t row = 0; row < labels.num_elements(); ++row) {
    const int64_t label = IntAt(labels, row);
    RN_REQUIRE(label >= 0 && label < classes, "labels must be in [0, ", classes, "), but label ",
               row, " is ", label);
  }
  return OkStatus();
}

}  // namespace runnel
