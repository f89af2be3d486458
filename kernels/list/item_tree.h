// The storage of a tensor list's items.
#pragma once

#include <cstdint>
#include <memory>

#include "core/base/function_ref.h"
#include "core/tensor/tensor.h"

namespace runnel {

// Tensors at any of the indices from 0 up. Copies share their parts, and a change copies only the
// path to its item. So copying costs nothing, and finding, setting and cutting take time in
// proportion to the logarithm of the highest index. A loop therefore stays linear even if it keeps
// every version of a list, as its gradient does.
//
// Several threads may read or copy one tree, and may change different copies.
class ItemTree {
 public:
  // How many indices have a tensor.
  int64_t count() const;
  // Null if the index has none. Valid until the tree changes.
  const Tensor* Find(int64_t index) const;
  // Visits the tensors in the order of their indices, until a visit fails.
  Status ForEach(FunctionRef<Status(int64_t index, const Tensor& item)> visit) const;

  // `index` must not be negative, and `item` must have a value.
  void Set(int64_t index, Tensor item);
  // Removes the tensors at `size` and above.
  void Truncate(int64_t size);

  // Adds each of `terms` to the tensor of the same index, or stores it if there is none. The time
  // depends only on the parts where both trees have something to add. After a failure, only some
  // terms may have been added.
  Status Add(ItemTree terms);
  // A tree of zeros with the same shapes. Parts that were zeroed for an earlier version of this
  // tree cost nothing.
  StatusOr<ItemTree> Zeroed() const;

  // Opaque outside item_tree.cc.
  struct Node;

 private:
  void GrowTo(int height);

  std::shared_ptr<Node> root_;  // Null if there are no tensors.
  int height_ = 0;              // The number of levels above the leaves.
};

}  // namespace runnel
