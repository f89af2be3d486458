// Writes checkpoints. A failure or a kill leaves a whole checkpoint under the name: the earlier one
// or, once the last step has begun, the new one. A file that is replaced keeps its permissions.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/base/status.h"
#include "core/formats/tensor_slice.h"
#include "core/tensor/tensor.h"

namespace runnel {

struct TensorToSave {
  std::string name;
  Tensor value;
  std::optional<TensorSlice> slice;  // If `value` is only part of the tensor `name`.
};

// Writes a V2 checkpoint of one shard, making its directory if need be.
Status WriteBundle(const std::string& prefix, std::span<const TensorToSave> tensors);

// Makes one V2 checkpoint of several, which cease to exist. Their data files are moved, not copied.
Status MergeBundles(std::span<const std::string> prefixes, const std::string& merged_prefix);

// Writes one file of a V1 checkpoint.
Status WriteSliceFile(const std::string& path, std::span<const TensorToSave> tensors);

}  // namespace runnel
