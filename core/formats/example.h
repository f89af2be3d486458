// Reads tf.Example and tf.SequenceExample straight from the wire, without allocating.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/tensor/tensor.h"

namespace runnel {

// The maps that an example has, by field number. An Example is a SequenceExample with no lists.
enum class ExampleSection : uint8_t { kFeatures = 1, kFeatureLists = 2 };

// Both return false if the bytes are malformed.

// Visits each key with its serialized Feature or FeatureList.
bool ForEachExampleEntry(std::string_view example, ExampleSection section,
                         FunctionRef<void(std::string_view key, std::string_view value)> visit);
// Visits each serialized Feature of a FeatureList.
bool ForEachListStep(std::string_view feature_list, FunctionRef<void(std::string_view)> visit);

// A well-formed list of values. It points into the bytes that it was parsed from.
class Feature {
 public:
  // Returns nothing if the bytes are malformed.
  static std::optional<Feature> Parse(std::string_view bytes);

  // kString, kFloat or kInt64; kInvalid if the feature holds no list at all.
  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  // Writes the values from the flat index `start` on. `tensor` must have the type and the room.
  void CopyTo(Tensor& tensor, int64_t start) const;

 private:
  std::string_view list_;
  int64_t size_ = 0;
  DType dtype_ = DType::kInvalid;
};

}  // namespace runnel
