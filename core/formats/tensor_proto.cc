// Conversions of TensorProto and TensorShapeProto.
#include "core/formats/tensor_proto.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "core/base/arithmetic.h"
#include "core/base/os/repeated_pages.h"
#include "core/formats/tensor_messages.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

using TensorProto = runnel_pb_TensorProto;

constexpr int64_t kLazyZerosBytes = int64_t{128} << 10;
constexpr int64_t kRepeatedPagesBytes = int64_t{4} << 20;
// Strings and handles cannot share pages, so each of their bytes counts this often in a budget.
constexpr int64_t kUnsharedWeight = kMaxRepeatFillBytes / kMaxStringFillBytes;
constexpr int64_t kMinCompactedElements = 1024;

// The elements of a resource or variant tensor in a file, kept only to be written out again.
struct SerializedHandles final : Object {
  static constexpr std::string_view kKind = "handle from a file, which Runnel does not decode";
  std::string_view kind() const override { return kKind; }
  std::string fields;
};

// Calls visit<Part>(get, resize) with the accessors of the list that holds a number type's
// elements. An element is one Part, or two if it is complex.
template <typename Visit>
auto VisitList(DType type, const Visit& visit) {
#define VISIT_LIST(Part, list)                                        \
  visit.template operator()<Part>(runnel_pb_TensorProto_##list##_val, \
                                  runnel_pb_TensorProto_resize_##list##_val)
  switch (type) {
    case DType::kFloat:
      return VISIT_LIST(float, float);
    case DType::kDouble:
      return VISIT_LIST(double, double);
    case DType::kComplex64:
      return VISIT_LIST(float, scomplex);
    case DType::kComplex128:
      return VISIT_LIST(double, dcomplex);
    case DType::kHalf:
    case DType::kBFloat16:
      return VISIT_LIST(uint16_t, half);
    case DType::kBool:
      return VISIT_LIST(bool, bool);
    case DType::kInt64:
      return VISIT_LIST(int64_t, int64);
    case DType::kUInt32:
      return VISIT_LIST(uint32_t, uint32);
    case DType::kUInt64:
      return VISIT_LIST(uint64_t, uint64);
    case DType::kInt32:
    case DType::kQInt32:
      return VISIT_LIST(int32_t, int);
    case DType::kInt16:
    case DType::kQInt16:
      return VISIT_LIST(int16_t, int);
    case DType::kUInt16:
    case DType::kQUInt16:
      return VISIT_LIST(uint16_t, int);
    case DType::kUInt8:
    case DType::kQUInt8:
      return VISIT_LIST(uint8_t, int);
    default:
      return VISIT_LIST(int8_t, int);
  }
#undef VISIT_LIST
}

bool IsFloat8(DType type) { return type >= DType::kFloat8E5M2 && type <= DType::kFloat8E5M2FNUZ; }

// A vector of the first `limit` listed elements, or of as many as there are.
Tensor ReadList(const TensorProto* proto, DType type, int64_t limit) {
  const auto vector_of = [&](size_t listed) {
    return Tensor(type, {std::min(static_cast<int64_t>(listed), limit)});
  };
  if (type == DType::kString) {
    const auto list = Repeated(runnel_pb_TensorProto_string_val, proto);
    Tensor values = vector_of(list.size());
    std::ranges::transform(list.first(values.num_elements()), values.data<TString>(), View);
    return values;
  }
  if (IsFloat8(type)) {
    const upb_StringView list = runnel_pb_TensorProto_float8_val(proto);
    Tensor values = vector_of(list.size);
    std::copy_n(list.data, values.num_elements(), values.bytes());
    return values;
  }
  return VisitList(type, [&]<typename Part>(auto get, auto /*resize*/) {
    const auto list = Repeated(get, proto);
    Tensor values = vector_of(list.size() * sizeof(Part) / ElementSize(type));
    std::copy_n(list.data(), values.byte_size() / sizeof(Part), values.data<Part>());
    return values;
  });
}

void WriteList(const Tensor& tensor, size_t count, TensorProto* proto, Arena& arena) {
  if (count == 0) return;
  const DType type = tensor.dtype();
  if (type == DType::kString) {
    std::ranges::transform(tensor.flat<TString>().first(count),
                           runnel_pb_TensorProto_resize_string_val(proto, count, arena), Alias);
  } else if (IsFloat8(type)) {
    runnel_pb_TensorProto_set_float8_val(proto, {tensor.bytes(), count});
  } else {
    VisitList(type, [&]<typename Part>(auto /*get*/, auto resize) {
      const size_t parts = count * ElementSize(type) / sizeof(Part);
      std::copy_n(tensor.data<Part>(), parts, resize(proto, parts, arena));
    });
  }
}

// The raw form of strings is all of their lengths, then all of their bytes.
StatusOr<Tensor> ReadRawStrings(std::string_view content, const Shape& shape) {
  std::string_view lengths = content;
  uint64_t length = 0;
  for (int64_t i = shape.num_elements(); i > 0; --i) {
    RN_REQUIRE(wire::ReadVarint(content, length), "too few strings for the shape ", shape);
  }
  Tensor tensor(DType::kString, shape);
  for (TString& element : tensor.flat<TString>()) {
    std::string_view text;
    RN_REQUIRE(wire::ReadVarint(lengths, length) && wire::ReadBytes(content, length, text),
               "a string of ", length, " bytes runs past the end of its tensor");
    element = text;
  }
  RN_REQUIRE(content.empty(), content.size(), " bytes follow the last string of a tensor");
  return tensor;
}

StatusOr<Tensor> ReadRaw(std::string_view content, DType type, const Shape& shape, int64_t size) {
  if (type == DType::kString) return ReadRawStrings(content, shape);
  RN_REQUIRE(IsPlain(type), "a tensor of type ", type, " cannot be given as raw bytes");
  RN_REQUIRE(std::cmp_equal(content.size(), size), "a tensor ", type, shape, " takes ", size,
             " bytes, but ", content.size(), " are given");
  Tensor tensor(type, shape);
  std::ranges::copy(content, tensor.bytes());
  NormalizeBools(tensor);
  return tensor;
}

// Graphs are full of initializers that never run. The pages of a large calloc cost nothing until
// they are touched.
Tensor LazyZeros(DType type, const Shape& shape, size_t size) {
  size_t space = size + kBufferAlignment;
  std::unique_ptr<void, void (*)(void*)> block(std::calloc(space, 1), std::free);
  if (!block) throw std::bad_alloc();
  void* data = block.get();
  std::align(kBufferAlignment, size, data, space);
  Shape owned_shape = shape;
  const auto release = [](void* /*data*/, size_t /*size*/, void* start) { std::free(start); };
  Buffer* buffer = Buffer::Adopt(data, size, release, block.get());
  std::ignore = block.release();
  return {type, std::move(owned_shape), buffer};
}

// A tensor of numbers that starts with `listed` and goes on repeating its last element, in pages
// that share their memory. Without a value if the system cannot do that.
Tensor RepeatInSharedPages(const Tensor& listed, Shape shape, size_t size) {
  const size_t width = ElementSize(listed.dtype());
  const auto unmap = [size](void* data) { UnmapRepeatedPages(data, size); };
  std::unique_ptr<void, decltype(unmap)> pages(
      MapRepeatedPages({listed.bytes() + listed.byte_size() - width, width}, size), unmap);
  if (!pages) return {};
  std::memcpy(pages.get(), listed.bytes(), listed.byte_size());
  const auto release = [](void* data, size_t bytes, void*) { UnmapRepeatedPages(data, bytes); };
  Buffer* buffer = Buffer::Adopt(pages.get(), size, release, nullptr);
  std::ignore = pages.release();
  return {listed.dtype(), std::move(shape), buffer};
}

// A tensor of `size` bytes that starts with `listed` and goes on repeating its last element.
StatusOr<Tensor> Fill(const Tensor& listed, const Shape& shape, int64_t size, FillBudget& budget) {
  const DType type = listed.dtype();
  const int64_t given = listed.num_elements();
  const int64_t count = shape.num_elements();
  const bool zeros =
      IsPlain(type) && std::all_of(listed.bytes(), listed.bytes() + listed.byte_size(),
                                   [](char byte) { return byte == 0; });
  if (zeros && size >= kLazyZerosBytes && size <= kMaxZeroFillBytes) {
    return LazyZeros(type, shape, size);
  }
  if (type == DType::kString && given > 0) {
    const auto length = static_cast<int64_t>(listed.flat<TString>().back().size());
    size = SaturatingAdd(size, SaturatingMul(count, length));
  }
  const int64_t weight = IsPlain(type) ? 1 : kUnsharedWeight;
  if (size > budget.bytes / weight) {
    return ResourceExhausted("a tensor ", type, shape, " with only ", given, " values given is ",
                             "too large: repeated values may fill ", kMaxRepeatFillBytes / weight,
                             " bytes");
  }
  budget.bytes -= size * weight;
  if (given == 0) return Tensor::Zeros(type, shape);
  if (IsPlain(type) && size >= kRepeatedPagesBytes) {
    if (Tensor shared = RepeatInSharedPages(listed, shape, size); shared.has_value()) return shared;
  }
  Tensor tensor(type, shape);
  CopyElements(listed, 0, tensor, 0, given);
  const int64_t last = given - 1;
  for (int64_t done = given; done < count;) {
    const int64_t more = std::min(done - last, count - done);
    CopyElements(tensor, last, tensor, done, more);
    done += more;
  }
  return tensor;
}

bool IsUniform(const Tensor& tensor) {
  const size_t size = ElementSize(tensor.dtype());
  return std::memcmp(tensor.bytes(), tensor.bytes() + size, tensor.byte_size() - size) == 0;
}

}  // namespace

StatusOr<PartialShape> ReadPartialShape(const runnel_pb_TensorShapeProto* proto) {
  const auto dims = Repeated(runnel_pb_TensorShapeProto_dim, proto);
  if (proto != nullptr && runnel_pb_TensorShapeProto_unknown_rank(proto)) {
    RN_REQUIRE(dims.empty(), "a shape of unknown rank has ", dims.size(), " dimensions");
    return PartialShape();
  }
  RN_REQUIRE(dims.size() <= kMaxRank, "rank ", dims.size(), " is above the limit of ", kMaxRank);
  Shape shape;
  for (const auto* dim : dims) {
    // Graph optimizers leave symbolic sizes below -1 in the shapes that they annotate.
    shape.push_back(std::max(runnel_pb_TensorShapeProto_Dim_size(dim), kUnknownDim));
  }
  return PartialShape(std::move(shape));
}

StatusOr<Shape> ReadShape(const runnel_pb_TensorShapeProto* proto) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, ReadPartialShape(proto));
  RN_REQUIRE(shape.has_rank(), "the shape of a tensor cannot be of unknown rank");
  RN_RETURN_IF_ERROR(CountElements(shape.dims()).status());
  return std::move(shape.dims());
}

void WriteShape(const PartialShape& shape, runnel_pb_TensorShapeProto* proto, Arena& arena) {
  runnel_pb_TensorShapeProto_set_unknown_rank(proto, !shape.has_rank());
  for (const int64_t dim : shape.dims()) {
    runnel_pb_TensorShapeProto_Dim_set_size(runnel_pb_TensorShapeProto_add_dim(proto, arena),
                                            std::max(dim, kUnknownDim));
  }
}

void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return;
  for (uint8_t& byte : tensor.flat<uint8_t>()) byte = std::min<uint8_t>(byte, 1);
}

StatusOr<Tensor> ReadElements(const TensorProto* proto, DType type, const Shape& shape,
                              FillBudget* budget) {
  RN_REQUIRE(proto != nullptr, "a tensor is missing");
  RN_REQUIRE(IsValid(type), "a tensor cannot have the type ", type);
  const int64_t count = shape.num_elements();
  if (count == 0) return Tensor(type, shape);
  const int64_t size = SaturatingMul(count, static_cast<int64_t>(ElementSize(type)));
  const std::string_view content = View(runnel_pb_TensorProto_tensor_content(proto));
  if (!content.empty()) return ReadRaw(content, type, shape, size);
  Tensor listed;
  if (kHandleTypes.contains(type)) {
    auto handles = std::make_shared<SerializedHandles>();
    handles->fields = OpaqueFields(proto);
    listed = Tensor::OfHandle(type, std::move(handles));
  } else {
    listed = ReadList(proto, type, count);
  }
  if (listed.num_elements() == count) return listed.Reshaped(shape);
  RN_REQUIRE(budget != nullptr, "a tensor ", type, shape, " has only ", listed.num_elements(),
             " values");
  return Fill(listed, shape, size, *budget);
}

StatusOr<Tensor> ReadTensor(const TensorProto* proto, FillBudget& budget) {
  RN_ASSIGN_OR_RETURN(const Shape shape, ReadShape(runnel_pb_TensorProto_tensor_shape(proto)));
  return ReadElements(proto, static_cast<DType>(runnel_pb_TensorProto_dtype(proto)), shape,
                      &budget);
}

void WriteTensor(const Tensor& tensor, TensorEncoding encoding, TensorProto* proto, Arena& arena) {
  if (!tensor.has_value()) return;
  const DType type = tensor.dtype();
  const int64_t count = tensor.num_elements();
  runnel_pb_TensorProto_set_dtype(proto, static_cast<int32_t>(type));
  WriteShape(tensor.shape(), runnel_pb_TensorProto_mutable_tensor_shape(proto, arena), arena);
  if (kHandleTypes.contains(type)) {
    const Object* first = count > 0 ? tensor.scalar<Handle>().get() : nullptr;
    if (const auto* handles = dynamic_cast<const SerializedHandles*>(first)) {
      RESTORE_OPAQUE_FIELDS(arena, TensorProto, proto, handles->fields);
    }
  } else if (type == DType::kString || encoding == TensorEncoding::kListed) {
    WriteList(tensor, count, proto, arena);
  } else if (encoding == TensorEncoding::kCompact &&
             (count == 1 || (count >= kMinCompactedElements && IsUniform(tensor)))) {
    WriteList(tensor, 1, proto, arena);
  } else {
    arena.CountPayload(tensor.byte_size());
    runnel_pb_TensorProto_set_tensor_content(proto, {tensor.bytes(), tensor.byte_size()});
  }
}

StatusOr<Tensor> ParseTensorProto(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, TensorProto, bytes));
  FillBudget budget;
  return ReadTensor(proto, budget);
}

std::string SerializeTensorProto(const Tensor& tensor) {
  Arena arena;
  auto* proto = runnel_pb_TensorProto_new(arena);
  WriteTensor(tensor, TensorEncoding::kRaw, proto, arena);
  return SERIALIZE_PROTO(arena, TensorProto, proto);
}

StatusOr<PartialShape> ParseShapeProto(std::string_view bytes) {
  Arena arena;
  RN_ASSIGN_OR_RETURN(const auto* proto, PARSE_PROTO(arena, TensorShapeProto, bytes));
  return ReadPartialShape(proto);
}

std::string SerializeShapeProto(const PartialShape& shape) {
  Arena arena;
  auto* proto = runnel_pb_TensorShapeProto_new(arena);
  WriteShape(shape, proto, arena);
  return SERIALIZE_PROTO(arena, TensorShapeProto, proto);
}

}  // namespace runnel
