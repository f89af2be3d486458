// The mutable array of tensors that TensorFlow 1's loops read and write.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/resource.h"

namespace runnel {

// Each item is written once, and not after it is read. Hold mutex() around every other call.
class TensorArray final : public Destructible {
 public:
  static constexpr std::string_view kKind = "tensor array";

  struct Options {
    DType type = DType::kInvalid;
    PartialShape element_shape;
    bool may_grow = false;
    bool clear_after_read = true;
    bool identical_shapes = false;
    // A gradient array sums repeated writes, and reads as zeros where nothing was written.
    bool is_gradient = false;
  };

  TensorArray(Options options, int64_t size) : options_(std::move(options)), size_(size) {}

  std::string_view kind() const override { return kKind; }
  void DropHandles() override;  // Takes the mutex itself.
  std::mutex& mutex() { return mutex_; }
  const PartialShape& element_shape() const { return options_.element_shape; }
  int64_t size() const { return size_; }
  // How many items make up the whole: for a gradient, those that its source was split into.
  int64_t whole_size() const { return options_.is_gradient ? split_size_.value_or(size_) : size_; }

  Status CheckOpen() const;
  Status CheckType(DType type) const;
  Status RefineElementShape(const PartialShape& shape);

  StatusOr<Tensor> Read(int64_t index);
  Status Write(int64_t index, const Tensor& value);
  // Writes every item.
  Status WriteAll(const std::vector<Tensor>& values);
  // A handle to the array in which the backward pass named `source` gathers this one's gradients.
  // Their shapes begin with `leading_dims`.
  StatusOr<Tensor> Gradient(const std::string& source, const Shape& leading_dims);
  void Close();

 private:
  struct Item {
    Tensor value;                // No value if cleared, or if it is zeros.
    std::optional<Shape> shape;  // Set once it counts as written.
    bool was_read = false;
  };

  Item& At(int64_t index);
  void FreeContents() override { DropHandles(); }

  std::mutex mutex_;
  Options options_;
  int64_t size_;
  std::optional<int64_t> split_size_;
  std::vector<Item> items_;  // Only as far as they have been touched.
  // Held through tensors, which destroy a chain of any length without deep recursion.
  std::map<std::string, Tensor> gradients_;
  bool has_summed_ = false;
  bool closed_ = false;
};

}  // namespace runnel
