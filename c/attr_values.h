// Attr values to and from C arguments, for graph operations, eager ops and plug-ins' kernels alike.
// Bad arguments throw to the guard.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "c/tensor.h"
#include "core/op/attr.h"
#include "tensorflow/c/tf_attrtype.h"

namespace runnel::c {

// ---- From the caller ----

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

// ---- To the caller ----

// An empty list is a list of every kind.
inline bool IsOfKind(const AttrValue& value, AttrKind kind, bool is_list) {
  return value.is_list() == is_list &&
         (value.kind() == kind || (is_list && value.list_size() == 0));
}

// The bytes of all strings, or the dimensions of all shapes. -1 for other kinds, and for a single
// shape of unknown rank.
inline int64_t TotalSize(const AttrValue& value) {
  if (value.kind() != AttrKind::kString && value.kind() != AttrKind::kShape) return -1;
  if (!value.is_list())
    return value.kind() == AttrKind::kShape ? value.AsShape().rank() : std::ssize(value.AsString());
  int64_t total = 0;
  for (const std::string& text : value.AsStrings()) total += std::ssize(text);
  for (const PartialShape& shape : value.AsShapes()) total += shape.dims().rank();
  return total;
}

// The part of the caller's array that `available` elements fill.
template <typename T>
std::span<T> Filled(T* values, int max_values, size_t available) {
  const std::span<T> room = Array(values, max_values, "values");
  return room.first(std::min(room.size(), available));
}

// Copies as many elements as there is room for.
template <typename List, typename T>
void CopyList(const List& list, T* values, int max_values) {
  size_t i = 0;
  for (T& value : Filled(values, max_values, list.size())) value = static_cast<T>(list[i++]);
}

// Hands out new objects: all that there is room for, or on failure none.
template <typename T, typename List, typename Make>
void CopyToNewObjects(const List& list, T** values, int max_values, void (*destroy)(T*),
                      const Make& make) {
  const std::span<T*> room = Filled(values, max_values, list.size());
  std::vector<std::unique_ptr<T, void (*)(T*)>> objects;
  objects.reserve(room.size());
  for (size_t i = 0; i < room.size(); ++i) objects.emplace_back(make(list[i]), destroy);
  for (size_t i = 0; i < room.size(); ++i) room[i] = objects[i].release();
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
