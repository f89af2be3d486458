// TF_ShapeAndTypeList. Its arrays come from new[].
#include <algorithm>
#include <memory>

#include "c/boundary.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::c {
namespace {

// Null if there is no such item.
TF_ShapeAndType* Item(TF_ShapeAndTypeList* list, int index) {
  return list != nullptr && index >= 0 && index < list->num_items ? &list->items[index] : nullptr;
}

}  // namespace

extern "C" {

TF_ShapeAndTypeList* TF_NewShapeAndTypeList(int num_shapes) {
  return GuardOrNull<TF_ShapeAndTypeList>(nullptr, [&] {
    if (num_shapes < 0) ThrowNegative("the list", num_shapes);
    auto list = std::make_unique<TF_ShapeAndTypeList>();
    *list = {num_shapes, new TF_ShapeAndType[num_shapes]()};
    return list.release();
  });
}

void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList* shape_list, int index, const int64_t* dims,
                                 int num_dims) {
  Guard(nullptr, [&] {
    TF_ShapeAndType& item = Required(Item(shape_list, index), "the item");
    const std::span<const int64_t> given = Array(dims, std::max(num_dims, 0), "dims");
    int64_t* copy = given.empty() ? nullptr : new int64_t[given.size()];
    std::ranges::copy(given, copy);
    delete[] std::exchange(item.dims, copy);
    item.num_dims = std::max(num_dims, -1);
  });
}

void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList* shape_list, int index) {
  TF_ShapeAndTypeListSetShape(shape_list, index, nullptr, -1);
}

void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList* shape_list, int index, TF_DataType dtype) {
  if (TF_ShapeAndType* item = Item(shape_list, index)) item->dtype = dtype;
}

void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList* shape_list) {
  if (shape_list == nullptr) return;
  for (int i = 0; i < shape_list->num_items; ++i) delete[] shape_list->items[i].dims;
  delete[] shape_list->items;
  delete shape_list;
}

void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList** shape_list_array, int num_items) {
  if (shape_list_array == nullptr) return;
  for (int i = 0; i < num_items; ++i) TF_DeleteShapeAndTypeList(shape_list_array[i]);
  delete[] shape_list_array;
}

}  // extern "C"
}  // namespace runnel::c
