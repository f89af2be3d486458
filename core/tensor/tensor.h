// A typed, dense, row-major array.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/tensor/buffer.h"
#include "core/tensor/dtype.h"
#include "core/tensor/element_types.h"
#include "core/tensor/shape.h"

namespace runnel {

// INVALID_ARGUMENT for a negative dimension, a rank above kMaxRank, or more elements than int64_t
// can count. Otherwise the number of elements.
StatusOr<int64_t> CountElements(const Shape& shape);

// Copying a Tensor shares its memory. Write only to one that you have just made, or that
// is_exclusive(). Data is aligned to its element; only a new tensor's is aligned to 64 bytes.
class Tensor {
 public:
  // No value at all, not even an empty one: has_value() is false.
  Tensor() = default;
  // Numbers are uninitialized; strings and handles are empty. Throws StatusException for an invalid
  // type or shape, and if out of memory.
  Tensor(DType type, const Shape& shape);
  // Takes over one reference to `buffer`, which must be large enough for a valid `shape`.
  Tensor(DType type, Shape shape, Buffer* buffer);

  static Tensor Zeros(DType type, const Shape& shape);
  // Like the constructor and Zeros, in a device's memory, or the host's if that is null. Strings
  // and handles are always the host's.
  static Tensor In(DeviceMemory* memory, DType type, const Shape& shape);
  static Tensor ZerosIn(DeviceMemory* memory, DType type, const Shape& shape);
  template <typename T>
  static Tensor Scalar(const T& value) {
    Tensor tensor(kDTypeOf<T>, {});
    *tensor.data<T>() = value;
    return tensor;
  }
  // A vector of the values in any sized range.
  template <typename T, typename Range = std::initializer_list<T>>
  static Tensor Vector(const Range& values) {
    Tensor tensor(kDTypeOf<T>, {static_cast<int64_t>(values.size())});
    T* out = tensor.data<T>();
    for (const auto& value : values) *out++ = static_cast<T>(value);
    return tensor;
  }
  static Tensor String(std::string_view text);
  // A scalar of type kResource or kVariant.
  static Tensor OfHandle(DType type, Handle handle);

  Tensor(const Tensor& other)
      : buffer_(other.buffer_),
        data_(other.data_),
        num_elements_(other.num_elements_),
        dtype_(other.dtype_),
        shape_(other.shape_) {
    if (buffer_ != nullptr) buffer_->AddReference();
  }
  Tensor(Tensor&& other) noexcept
      : buffer_(std::exchange(other.buffer_, nullptr)),
        data_(other.data_),
        num_elements_(other.num_elements_),
        dtype_(std::exchange(other.dtype_, DType::kInvalid)),
        shape_(std::move(other.shape_)) {}
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor() {
    if (buffer_ != nullptr) buffer_->Release();
  }

  // Like assigning Tensor(type, shape) and Tensor(), but cheaper.
  void Reallocate(DType type, const Shape& shape);
  void Reset() {
    dtype_ = DType::kInvalid;
    if (buffer_ != nullptr) std::exchange(buffer_, nullptr)->Release();
  }

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  // A negative axis counts from the end. The axis must exist.
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t num_elements() const { return num_elements_; }
  size_t byte_size() const { return num_elements_ * ElementSize(dtype_); }
  Buffer* buffer() const { return buffer_; }
  // Null unless the elements are on a device, where the host must not touch them. Views, Clone,
  // Kept and MovedTo work there too.
  DeviceMemory* memory() const { return buffer_ != nullptr ? buffer_->memory() : nullptr; }

  // Unchecked: T must have the size and representation of dtype()'s elements.
  template <typename T>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  template <typename T>
  T* data() {
    return static_cast<T*>(data_);
  }
  template <typename T>
  std::span<const T> flat() const {
    return {data<T>(), static_cast<size_t>(num_elements_)};
  }
  template <typename T>
  std::span<T> flat() {
    return {data<T>(), static_cast<size_t>(num_elements_)};
  }
  // The first element, which must exist.
  template <typename T>
  const T& scalar() const {
    return *data<T>();
  }
  const char* bytes() const { return data<char>(); }
  char* bytes() { return data<char>(); }

  // Whether nothing else, inside the library or out, can see this memory.
  bool is_exclusive() const {
    return buffer_ != nullptr && buffer_->has_one_reference() && !buffer_->is_exposed();
  }

  // Views of the same memory. They throw StatusException if the sizes do not fit.
  Tensor Reshaped(const Shape& shape) const { return Reinterpreted(dtype_, shape); }
  void Reshape(const Shape& shape);
  // The same bytes as another plain type.
  Tensor Reinterpreted(DType type, const Shape& shape) const;
  // `shape.num_elements()` consecutive elements, from the flat index `offset` on.
  Tensor View(int64_t offset, const Shape& shape) const;
  // this[index], one rank lower.
  Tensor Row(int64_t index) const;

  // A copy in memory of its own.
  Tensor Clone() const;
  // This tensor if it is in `destination` (null for the host) or cannot be, and otherwise a copy
  // there. Throws StatusException if a device fails.
  Tensor MovedTo(DeviceMemory* destination) const;
  // What to store past the end of a run: this tensor, or a copy if a client could change it.
  Tensor Kept() const { return buffer_ != nullptr && buffer_->is_exposed() ? Clone() : *this; }

 private:
  Buffer* buffer_ = nullptr;
  void* data_ = nullptr;
  int64_t num_elements_ = 0;
  DType dtype_ = DType::kInvalid;
  Shape shape_;
};

// Copies `count` elements of any type between ranges that do not overlap.
void CopyElements(DType type, const void* from, void* to, int64_t count);
// The same, between flat indices of two tensors of one type. Unchecked.
inline void CopyElements(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index,
                         int64_t count) {
  const size_t size = ElementSize(from.dtype());
  CopyElements(from.dtype(), from.bytes() + from_index * size, to.bytes() + to_index * size, count);
}

// The same, wherever each of the two is. Throws StatusException if a device fails.
void TransferElements(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index,
                      int64_t count);

// Element `index` of a tensor of any integer type. Unchecked.
int64_t IntAt(const Tensor& tensor, int64_t index);
// All elements of a tensor of any integer type, in a short or a long container.
Shape IntsAsShape(const Tensor& tensor);
std::vector<int64_t> IntsAsVector(const Tensor& tensor);
// A tensor of an integer type from as many values as `shape` has elements.
Tensor IntTensor(DType type, const Shape& shape, std::span<const int64_t> values);

// Converts among number types and bool as static_cast does; complex to real keeps the real part.
// Shares the memory if the type is already `type`. Throws StatusException for other types.
Tensor Converted(const Tensor& tensor, DType type);

// Whether type, shape and contents are identical, bit for bit.
bool SameContents(const Tensor& a, const Tensor& b);

// "float[2,3]".
void AppendText(std::string& out, const Tensor& tensor);
// The first `limit` elements (all if negative), nested in brackets: "[[1 2][3...]]".
std::string SummarizeElements(const Tensor& tensor, int64_t limit);

}  // namespace runnel
