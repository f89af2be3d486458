#include "core/tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "core/base/arithmetic.h"
#include "core/tensor/device_memory.h"

namespace runnel {
namespace {

// Negative if the shape is invalid. Zero dimensions are left out of the overflow check, so that no
// partial product that a kernel forms can overflow either.
int64_t ElementCountOrNegative(const Shape& shape) {
  int64_t product = 1;
  bool empty = false;
  for (const int64_t dim : shape) {
    empty |= dim == 0;
    if (dim < 0 || (dim > 0 && __builtin_mul_overflow(product, dim, &product))) return -1;
  }
  if (shape.rank() > kMaxRank) return -1;
  return empty ? 0 : product;
}

int64_t CountOrThrow(const Shape& shape) {
  const int64_t count = ElementCountOrNegative(shape);
  if (count < 0) [[unlikely]]
    throw StatusException(CountElements(shape).status());
  return count;
}

[[noreturn]] void ThrowBadView(const Tensor& tensor, DType type, const Shape& shape) {
  throw StatusException(InvalidArgument("cannot view ", tensor, " as ", type, shape));
}

// A string whose two lowest bits are clear holds its text inline, so its bytes are all there is.
void CopyStrings(const TString* from, int64_t count, TString* to) {
  const auto is_inline = [](const TString& text) {
    return (*reinterpret_cast<const char*>(&text) & 3) == 0;
  };
  for (int64_t i = 0; i < count; ++i) {
    if (is_inline(from[i]) && is_inline(to[i])) {
      std::memcpy(static_cast<void*>(to + i), from + i, sizeof(TString));
    } else {
      to[i] = from[i];
    }
  }
}

}  // namespace

Status UnsupportedType(DType type) { return Unimplemented("the type ", type, " is not supported"); }

StatusOr<int64_t> CountElements(const Shape& shape) {
  if (const int64_t count = ElementCountOrNegative(shape); count >= 0) return count;
  RN_REQUIRE(shape.rank() <= kMaxRank, "rank ", shape.rank(), " is above the limit of ", kMaxRank);
  RN_REQUIRE(PartialShape(shape).IsFullyKnown(), "the shape ", shape, " has a negative dimension");
  return InvalidArgument("the shape ", shape, " has too many elements to count");
}

Tensor::Tensor(DType type, const Shape& shape) { Reallocate(type, shape); }

Tensor::Tensor(DType type, Shape shape, Buffer* buffer)
    : buffer_(buffer),
      data_(buffer->data()),
      num_elements_(shape.num_elements()),
      dtype_(type),
      shape_(std::move(shape)) {}

void Tensor::Reallocate(DType type, const Shape& shape) {
  if (!IsValid(type)) [[unlikely]] {
    throw StatusException(InvalidArgument("a tensor cannot have the type ", type));
  }
  const int64_t count = CountOrThrow(shape);
  Reset();
  shape_ = shape;
  buffer_ = Buffer::Allocate(type, SaturatingMul(count, static_cast<int64_t>(ElementSize(type))));
  data_ = buffer_->data();
  num_elements_ = count;
  dtype_ = type;
}

Tensor Tensor::Zeros(DType type, const Shape& shape) {
  Tensor tensor(type, shape);
  std::memset(tensor.data_, 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::In(DeviceMemory* memory, DType type, const Shape& shape) {
  if (memory == nullptr || !IsValid(type) || !IsPlain(type)) return {type, shape};
  const int64_t size = SaturatingMul(CountOrThrow(shape), static_cast<int64_t>(ElementSize(type)));
  Shape own_shape = shape;
  return {type, std::move(own_shape), Buffer::AllocateIn(*memory, size)};
}

Tensor Tensor::ZerosIn(DeviceMemory* memory, DType type, const Shape& shape) {
  if (memory == nullptr || !IsPlain(type)) return Zeros(type, shape);
  Tensor tensor = In(memory, type, shape);
  if (tensor.num_elements_ > 0) ThrowIfError(memory->Zero(tensor.data_, tensor.byte_size()));
  return tensor;
}

Tensor Tensor::String(std::string_view text) {
  Tensor tensor(DType::kString, {});
  *tensor.data<TString>() = text;
  return tensor;
}

Tensor Tensor::OfHandle(DType type, Handle handle) {
  Tensor tensor(type, {});
  *tensor.data<Handle>() = std::move(handle);
  return tensor;
}

// In both assignments the old buffer goes last, because it may own `other`.
Tensor& Tensor::operator=(const Tensor& other) {
  shape_ = other.shape_;
  data_ = other.data_;
  num_elements_ = other.num_elements_;
  dtype_ = other.dtype_;
  if (other.buffer_ != nullptr) other.buffer_->AddReference();
  if (Buffer* old = std::exchange(buffer_, other.buffer_)) old->Release();
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  shape_ = std::move(other.shape_);
  data_ = other.data_;
  num_elements_ = other.num_elements_;
  dtype_ = std::exchange(other.dtype_, DType::kInvalid);
  if (Buffer* old = std::exchange(buffer_, std::exchange(other.buffer_, nullptr))) old->Release();
  return *this;
}

void Tensor::Reshape(const Shape& shape) {
  if (CountOrThrow(shape) != num_elements_) ThrowBadView(*this, dtype_, shape);
  shape_ = shape;
}

Tensor Tensor::Reinterpreted(DType type, const Shape& shape) const {
  const int64_t count = CountOrThrow(shape);
  const auto size = static_cast<int64_t>(ElementSize(type));
  const bool convertible = type == dtype_ || (IsPlain(type) && IsPlain(dtype_));
  if (!convertible || size == 0 || static_cast<size_t>(SaturatingMul(count, size)) != byte_size()) {
    ThrowBadView(*this, type, shape);
  }
  const bool aligned = reinterpret_cast<uintptr_t>(data_) % std::min<int64_t>(size, 8) == 0;
  Tensor view = type == dtype_ || aligned ? *this : Clone();
  view.dtype_ = type;
  view.shape_ = shape;
  view.num_elements_ = count;
  return view;
}

Tensor Tensor::View(int64_t offset, const Shape& shape) const {
  const int64_t count = CountOrThrow(shape);
  if (offset < 0 || count > num_elements_ - offset) ThrowBadView(*this, dtype_, shape);
  Tensor view = *this;
  view.data_ = view.bytes() + offset * ElementSize(dtype_);
  view.shape_ = shape;
  view.num_elements_ = count;
  return view;
}

Tensor Tensor::Row(int64_t index) const {
  if (rank() == 0 || index < 0 || index >= dim(0)) {
    throw StatusException(InvalidArgument(*this, " has no row ", index));
  }
  return View(index * (num_elements_ / dim(0)), shape_.Slice(1));
}

Tensor Tensor::Clone() const {
  if (!has_value()) return {};
  Tensor copy = In(memory(), dtype_, shape_);
  TransferElements(*this, 0, copy, 0, num_elements_);
  return copy;
}

Tensor Tensor::MovedTo(DeviceMemory* destination) const {
  if (memory() == destination || !has_value() || !IsPlain(dtype_)) return *this;
  Tensor copy = In(destination, dtype_, shape_);
  TransferElements(*this, 0, copy, 0, num_elements_);
  return copy;
}

void TransferElements(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index,
                      int64_t count) {
  DeviceMemory* source = from.memory();
  DeviceMemory* destination = to.memory();
  if (source == nullptr && destination == nullptr) [[likely]] {
    return CopyElements(from, from_index, to, to_index, count);
  }
  if (count <= 0) return;
  const size_t element_size = ElementSize(from.dtype());
  const char* in = from.bytes() + from_index * element_size;
  char* out = to.bytes() + to_index * element_size;
  const size_t size = count * element_size;
  if (source == destination) {
    ThrowIfError(source->CopyWithin(in, out, size));
  } else if (source == nullptr) {
    ThrowIfError(destination->CopyFromHost(in, out, size));
  } else if (destination == nullptr) {
    ThrowIfError(source->CopyToHost(in, out, size));
  } else {
    TransferElements(from.View(from_index, {count}).MovedTo(nullptr), 0, to, to_index, count);
  }
}

void CopyElements(DType type, const void* from, void* to, int64_t count) {
  if (count <= 0) return;
  if (IsPlain(type)) {
    std::memcpy(to, from, count * ElementSize(type));
  } else if (type == DType::kString) {
    CopyStrings(static_cast<const TString*>(from), count, static_cast<TString*>(to));
  } else {
    std::copy_n(static_cast<const Handle*>(from), count, static_cast<Handle*>(to));
  }
}

bool SameContents(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype()) return false;
  if (!a.has_value()) return true;
  if (a.shape() != b.shape()) return false;
  if (a.bytes() == b.bytes() || a.num_elements() == 0) return true;
  if (a.dtype() == DType::kString) return std::ranges::equal(a.flat<TString>(), b.flat<TString>());
  return std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0;
}

}  // namespace runnel
