// TF_Tensor and TF_DataType.
#include "c/tensor.h"

#include <cstring>
#include <memory>

#include "core/base/arithmetic.h"
#include "core/formats/tensor_proto.h"
#include "tensorflow/c/c_api.h"

namespace runnel::c {
namespace {

bool IsAligned(const void* data) {
  return reinterpret_cast<uintptr_t>(data) % kBufferAlignment == 0;
}

// What is left of `available` bytes after a tensor of this type and shape; negative if there can be
// no such tensor in them. Handles cannot be made from bytes.
int64_t SpareBytes(DType type, const Shape& shape, size_t available) {
  if (!IsValid(type) || kHandleTypes.contains(type) || available >= INT64_MAX) return -1;
  const StatusOr<int64_t> count = CountElements(shape);
  if (!count.ok()) return -1;
  return static_cast<int64_t>(available) -
         SaturatingMul(*count, static_cast<int64_t>(ElementSize(type)));
}

// Strings are the caller's to release, so the buffer holds plain bytes.
TF_Tensor* Allocate(DType type, Shape shape, size_t size, size_t spare_bytes) {
  Buffer* buffer = Buffer::Allocate(DType::kUInt8, size);
  buffer->MarkExposed();
  if (type == DType::kString) std::memset(buffer->data(), 0, size);
  Tensor tensor(type, std::move(shape), buffer);
  return new TF_Tensor{std::move(tensor), spare_bytes};
}

}  // namespace

TF_Tensor* NewTensorHandle(Tensor tensor) {
  if (!tensor.is_exclusive()) tensor = tensor.Clone();
  tensor.buffer()->MarkExposed();
  return new TF_Tensor{std::move(tensor)};
}

PartialShape PartialShapeFromC(const int64_t* dims, int num_dims) {
  if (num_dims < 0) return {};
  if (num_dims > kMaxRank)
    throw StatusException(
        InvalidArgument("a shape has rank ", num_dims, "; the limit is ", kMaxRank));
  Shape shape(Array(dims, num_dims, "dims"));
  for (const int64_t dim : shape) {
    if (dim < kUnknownDim)
      throw StatusException(InvalidArgument("the shape ", shape, " has a dimension below -1"));
  }
  return shape;
}

extern "C" {

size_t TF_DataTypeSize(TF_DataType dt) { return IsPlain(FromC(dt)) ? ElementSize(FromC(dt)) : 0; }

size_t TF_TensorDefaultAlignment() { return kBufferAlignment; }

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t len) {
  return GuardOrNull<TF_Tensor>(nullptr, [&]() -> TF_Tensor* {
    Shape shape(Array(dims, num_dims, "dims"));
    const int64_t spare_bytes = SpareBytes(FromC(dtype), shape, len);
    return spare_bytes >= 0 ? Allocate(FromC(dtype), std::move(shape), len, spare_bytes) : nullptr;
  });
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t len, void (*deallocator)(void* data, size_t len, void* arg),
                        void* deallocator_arg) {
  bool is_adopted = false;
  TF_Tensor* handle = GuardOrNull<TF_Tensor>(nullptr, [&]() -> TF_Tensor* {
    Shape shape(Array(dims, num_dims, "dims"));
    const int64_t spare_bytes = SpareBytes(FromC(dtype), shape, len);
    if (spare_bytes < 0 || (data == nullptr && len > 0)) return nullptr;
    if (data == nullptr || (!IsAligned(data) && dtype != TF_STRING)) {
      TF_Tensor* copy = Allocate(FromC(dtype), std::move(shape), len, spare_bytes);
      if (len > 0) std::memcpy(copy->tensor.bytes(), data, len);
      return copy;
    }
    Tensor tensor(FromC(dtype), std::move(shape),
                  Buffer::Adopt(data, len, deallocator, deallocator_arg));
    is_adopted = true;
    return new TF_Tensor{std::move(tensor), static_cast<size_t>(spare_bytes), true};
  });
  if (!is_adopted && deallocator != nullptr) deallocator(data, len, deallocator_arg);
  return handle;
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor != nullptr && !tensor->is_adopted && tensor->tensor.buffer()->has_one_reference()
             ? tensor
             : nullptr;
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return ToC(tensor != nullptr ? tensor->tensor.dtype() : DType::kInvalid);
}

int TF_NumDims(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->tensor.rank() : 0; }

int64_t TF_Dim(const TF_Tensor* tensor, int dim_index) {
  return dim_index >= 0 && dim_index < TF_NumDims(tensor) ? tensor->tensor.dim(dim_index) : -1;
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) {
  return tensor != nullptr ? tensor->tensor.byte_size() + tensor->spare_bytes : 0;
}

void* TF_TensorData(const TF_Tensor* tensor) {
  return tensor != nullptr ? const_cast<char*>(tensor->tensor.bytes()) : nullptr;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return tensor != nullptr ? tensor->tensor.num_elements() : 0;
}

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return tensor != nullptr && IsAligned(tensor->tensor.bytes());
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  Guard(nullptr, [&] {
    Tensor& value = Required(tensor, "tensor").tensor;
    Shape shape(Array(dims, num_dims, "dims"));
    const int64_t spare_bytes = SpareBytes(value.dtype(), shape, TF_TensorByteSize(tensor));
    if (spare_bytes < 0) return;
    if (value.bytes() == value.buffer()->data()) {  // Only then can there have been spare bytes.
      value.buffer()->AddReference();
      value = Tensor(value.dtype(), std::move(shape), value.buffer());
    } else {
      value = value.View(0, shape);
    }
    tensor->spare_bytes = spare_bytes;
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to,
                          const int64_t* new_dims, int num_new_dims, TF_Status* status) {
  Guard(status, [&] {
    const Tensor& source = Required(from, "from").tensor;
    const Shape shape(Array(new_dims, num_new_dims, "new_dims"));
    RN_REQUIRE(IsPlain(source.dtype()) && IsPlain(FromC(type)) &&
                   SpareBytes(FromC(type), shape, source.byte_size()) == 0,
               "the bytes of ", source, " cannot be read as ", FromC(type), shape);
    Required(to, "to") = {source.Reinterpreted(FromC(type), shape), 0, from->is_adopted};
    return OkStatus();
  });
}

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(Tensor tensor, ParseTensorProto(Bytes(from, "from")));
    Required(to, "to") = std::move(*std::unique_ptr<TF_Tensor>(NewTensorHandle(std::move(tensor))));
    return OkStatus();
  });
}

}  // extern "C"
}  // namespace runnel::c
