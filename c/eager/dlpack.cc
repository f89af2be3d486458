// Tensors to and from DLPack.
#include "tensorflow/c/eager/dlpack.h"

#include <algorithm>
#include <cstring>

#include "c/eager/handle.h"
#include "c/tensor.h"
#include "core/base/arithmetic.h"

namespace runnel::c {
namespace {

constexpr int32_t kCpuDevice = 1;

// The layout of DLManagedTensor, with its nested structs spelled out.
struct ManagedTensor {
  enum class Code : uint8_t {
    kInt = 0,
    kUInt = 1,
    kFloat = 2,
    kBFloat = 4,
    kComplex = 5,
    kBool = 6
  };

  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  Code code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // In elements. Null means row-major.
  uint64_t byte_offset;
  void* owner;
  void (*deleter)(ManagedTensor* self);
};

constexpr std::pair<DTypeSet, ManagedTensor::Code> kCodes[] = {
    {kSignedTypes, ManagedTensor::Code::kInt},
    {kUnsignedTypes, ManagedTensor::Code::kUInt},
    {kFloatTypes - DTypeSet{DType::kBFloat16}, ManagedTensor::Code::kFloat},
    {{DType::kBFloat16}, ManagedTensor::Code::kBFloat},
    {kComplexTypes, ManagedTensor::Code::kComplex},
    {{DType::kBool}, ManagedTensor::Code::kBool},
};

std::optional<ManagedTensor::Code> CodeOf(DType type) {
  for (const auto& [types, code] : kCodes) {
    if (types.contains(type)) return code;
  }
  return std::nullopt;
}

StatusOr<DType> TypeOf(const ManagedTensor& given) {
  for (int number = 0; number < kNumDTypes && given.lanes == 1; ++number) {
    const auto type = static_cast<DType>(number);
    if (CodeOf(type) == given.code && 8 * ElementSize(type) == given.bits) return type;
  }
  return InvalidArgument("no type matches DLPack's code ", static_cast<int>(given.code), " with ",
                         given.lanes, " lanes of ", given.bits, " bits");
}

Status CheckRowMajor(const Shape& shape, const int64_t* strides) {
  if (strides == nullptr || shape.num_elements() == 0) return OkStatus();
  const Shape expected = shape.Strides();
  for (int i = 0; i < shape.rank(); ++i) {
    RN_REQUIRE(shape[i] == 1 || strides[i] == expected[i], "the strides ",
               Shape(std::span(strides, shape.size())), " are not row-major for the shape ", shape);
  }
  return OkStatus();
}

struct Export {
  Tensor tensor;
  Shape shape = tensor.shape();
  ManagedTensor managed{};
};

}  // namespace

extern "C" {

void* TFE_HandleToDLPack(TFE_TensorHandle* h, TF_Status* status) {
  return GuardOrNull<void>(status, [&]() -> StatusOr<void*> {
    const Tensor tensor = OwnTensor(h).MovedTo(nullptr);
    const std::optional<ManagedTensor::Code> code = CodeOf(tensor.dtype());
    RN_REQUIRE(code.has_value(), "DLPack has no type for a tensor ", tensor);
    auto* exported = new Export{tensor};
    exported->managed = {
        .data = exported->tensor.bytes(),
        .device_type = kCpuDevice,
        .rank = tensor.rank(),
        .code = *code,
        .bits = static_cast<uint8_t>(8 * ElementSize(tensor.dtype())),
        .lanes = 1,
        .shape = exported->shape.data(),
        .owner = exported,
        .deleter = [](ManagedTensor* self) { delete static_cast<Export*>(self->owner); },
    };
    return &exported->managed;
  });
}

TFE_TensorHandle* TFE_HandleFromDLPack(void* dlm, TF_Status* status, TFE_Context* /*ctx*/) {
  return GuardOrNull<TFE_TensorHandle>(status, [&]() -> StatusOr<TFE_TensorHandle*> {
    const ManagedTensor& given = Required(static_cast<const ManagedTensor*>(dlm), "dlm");
    RN_REQUIRE(given.device_type == kCpuDevice, "the tensor is on a device of DLPack's type ",
               given.device_type, ", not on the CPU");
    RN_ASSIGN_OR_RETURN(const DType type, TypeOf(given));
    Shape shape(Array(given.shape, given.rank, "the shape"));
    RN_ASSIGN_OR_RETURN(const int64_t count, CountElements(shape));
    RN_RETURN_IF_ERROR(CheckRowMajor(shape, given.strides));
    const int64_t size = SaturatingMul(count, static_cast<int64_t>(ElementSize(type)));
    char* data = count > 0
                     ? &Required(static_cast<char*>(given.data), "the data") + given.byte_offset
                     : nullptr;
    HandleRef handle = NewHandle({});
    handle->dtype = type;
    if (count > 0 && reinterpret_cast<uintptr_t>(data) % kBufferAlignment == 0) {
      const auto release = [](void* /*data*/, size_t /*size*/, void* owner) {
        TFE_CallDLManagedTensorDeleter(owner);
      };
      handle->tensor = Tensor(type, std::move(shape), Buffer::Adopt(data, size, release, dlm));
    } else {
      handle->tensor = Tensor(type, shape);
      std::copy_n(data, size, handle->tensor.bytes());
      TFE_CallDLManagedTensorDeleter(dlm);
    }
    return handle.release();
  });
}

void TFE_CallDLManagedTensorDeleter(void* dlm) {
  auto* managed = static_cast<ManagedTensor*>(dlm);
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

}  // extern "C"
}  // namespace runnel::c
