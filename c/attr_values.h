// Attr values from C arguments, for graph operations and eager ops alike. Bad arguments throw to
// the guard.
#pragma once

#include <string>
#include <vector>

#include "c/tensor.h"
#include "core/op/attr.h"
#include "tensorflow/c/tf_attrtype.h"

namespace runnel::c {

template <typename Element, typename CElement>
AttrValue ListOf(const CElement* values, int count) {
  std::vector<Element> list;
  for (const CElement value : Array(values, count, "values")) {
    list.push_back(static_cast<Element>(value));
  }
  return list;
}

inline AttrValue StringListOf(const void* const* values, const size_t* lengths, int count) {
  const std::span<const size_t> sizes = Array(lengths, count, "lengths");
  std::vector<std::string> list;
  for (const void* value : Array(values, count, "values")) {
    list.emplace_back(Bytes(value, sizes[list.size()], "a value"));
  }
  return list;
}

inline AttrValue ShapeListOf(const int64_t* const* dims, const int* num_dims, int count) {
  const std::span<const int> ranks = Array(num_dims, count, "num_dims");
  std::vector<PartialShape> list;
  for (const int64_t* shape : Array(dims, count, "dims")) {
    list.push_back(PartialShapeFromC(shape, ranks[list.size()]));
  }
  return list;
}

inline StatusOr<Tensor> CopyForAttr(const TF_Tensor* value) {
  const Tensor& tensor = Required(value, "value").tensor;
  RN_REQUIRE(!kHandleTypes.contains(tensor.dtype()), "an attr cannot hold a tensor of type ",
             tensor.dtype());
  return tensor.Clone();
}

inline TF_AttrType AttrTypeToC(AttrKind kind) {
  switch (kind) {
    case AttrKind::kString:
      return TF_ATTR_STRING;
    case AttrKind::kInt:
      return TF_ATTR_INT;
    case AttrKind::kFloat:
      return TF_ATTR_FLOAT;
    case AttrKind::kBool:
      return TF_ATTR_BOOL;
    case AttrKind::kType:
      return TF_ATTR_TYPE;
    case AttrKind::kShape:
      return TF_ATTR_SHAPE;
    case AttrKind::kTensor:
      return TF_ATTR_TENSOR;
    case AttrKind::kFunction:
      return TF_ATTR_FUNC;
    case AttrKind::kPlaceholder:
      return TF_ATTR_PLACEHOLDER;
    case AttrKind::kNone:
      break;
  }
  throw StatusException(InvalidArgument("the attr has no value that shows its type"));
}

}  // namespace runnel::c
