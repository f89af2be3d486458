// The rules for reading and writing a tensor array.
#include "kernels/list/tensor_array.h"

#include <algorithm>

#include "kernels/common/variant/variant_value.h"

namespace runnel {

Status TensorArray::CheckOpen() const {
  RN_REQUIRE(!closed_, "the tensor array has been closed");
  return OkStatus();
}

Status TensorArray::CheckType(DType type) const {
  RN_REQUIRE(type == options_.type, "the tensor array holds ", options_.type, ", not ", type);
  return OkStatus();
}

Status TensorArray::RefineElementShape(const PartialShape& shape) {
  RN_ASSIGN_OR_RETURN(options_.element_shape, MergeShapes(options_.element_shape, shape));
  return OkStatus();
}

TensorArray::Item& TensorArray::At(int64_t index) {
  if (index >= std::ssize(items_)) items_.resize(index + 1);
  size_ = std::max(size_, index + 1);
  return items_[index];
}

StatusOr<Tensor> TensorArray::Read(int64_t index) {
  RN_REQUIRE(index >= 0 && (index < size_ || options_.is_gradient), "there is no item ", index,
             " in a tensor array of ", size_);
  Item& item = At(index);
  RN_REQUIRE(!item.was_read || !options_.clear_after_read, "item ", index,
             " was cleared when it was first read; set clear_after_read to false to read it twice");
  if (!item.shape) {
    RN_REQUIRE(element_shape().IsFullyKnown(), "item ", index, " was never written, and its shape ",
               element_shape(), " is not fully known");
    item.shape = element_shape().dims();
  }
  item.was_read = true;
  if (!item.value.has_value()) return Tensor::Zeros(options_.type, *item.shape);
  return options_.clear_after_read ? std::move(item.value) : item.value;
}

Status TensorArray::Write(int64_t index, const Tensor& value) {
  RN_REQUIRE(index >= 0 && (index < size_ || options_.may_grow), "cannot write item ", index,
             " of a tensor array whose size is fixed at ", size_);
  RN_REQUIRE(value.dtype() == options_.type && element_shape().Admits(value.shape()),
             "a tensor array of ", options_.type, element_shape(), " cannot hold ", value);
  if (options_.identical_shapes) options_.element_shape = value.shape();
  Item& item = At(index);
  RN_REQUIRE(!item.was_read, "cannot write item ", index, ", because it has been read");
  if (item.shape) {
    RN_REQUIRE(options_.is_gradient, "cannot write item ", index, " twice");
    RN_REQUIRE(*item.shape == value.shape(), "cannot add ", value, " to item ", index,
               ", which has shape ", *item.shape);
  }
  item.shape = value.shape();
  if (item.value.has_value()) {
    RN_ASSIGN_OR_RETURN(item.value, AddValues(item.value, value));
    has_summed_ = true;
  } else {
    item.value = value.Kept();
  }
  return OkStatus();
}

Status TensorArray::WriteAll(const std::vector<Tensor>& values) {
  const int64_t count = std::ssize(values);
  RN_REQUIRE(count == size_ || (count > size_ && options_.may_grow),
             "cannot fill a tensor array of ", size_, " with ", count, " items");
  if (!options_.is_gradient) split_size_ = count;
  for (int64_t i = 0; i < count; ++i) RN_RETURN_IF_ERROR(Write(i, values[i]));
  return OkStatus();
}

StatusOr<Tensor> TensorArray::Gradient(const std::string& source, const Shape& leading_dims) {
  RN_REQUIRE(!has_summed_, "a tensor array that has summed several writes has no gradient");
  options_.may_grow = false;
  Tensor& handle = gradients_[source];
  if (handle.has_value()) return handle;

  auto gradient = std::make_shared<TensorArray>(
      Options{.type = options_.type,
              .element_shape = ConcatShapes(leading_dims, element_shape()),
              .identical_shapes = options_.identical_shapes,
              .is_gradient = true},
      size_);
  gradient->split_size_ = split_size_;
  for (int64_t i = 0; i < std::ssize(items_); ++i) {
    if (const std::optional<Shape>& shape = items_[i].shape) {
      gradient->At(i).shape = ConcatShapes(leading_dims, *shape).dims();
    }
  }
  handle = Tensor::OfHandle(DType::kResource, std::move(gradient));
  return handle;
}

void TensorArray::DropHandles() {
  const std::scoped_lock lock(mutex_);
  Close();
}

void TensorArray::Close() {
  items_.clear();
  closed_ = true;
}

}  // namespace runnel
