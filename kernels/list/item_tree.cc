// A radix tree whose nodes are copied on write.
#include "kernels/list/item_tree.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "kernels/common/variant/variant_value.h"

namespace runnel {

// A node's height says whether it is a Leaf or a Branch. No node is empty, and none changes while
// it has a second owner, apart from `zeroed`.
struct ItemTree::Node {
  Node() = default;
  // A copy is made in order to change it, so it keeps no zeros.
  Node(const Node& other) : count(other.count) {}

  int64_t count = 0;     // Of the tensors below it.
  bool is_zero = false;  // Whether Zeroed made it.
  std::atomic<std::shared_ptr<Node>> zeroed;
  // Whether `zeroed` is set, which is cheaper to ask than `zeroed` itself.
  std::atomic<bool> has_zeroed = false;
};

namespace {

using Node = ItemTree::Node;
using NodeRef = std::shared_ptr<Node>;

constexpr int kBitsPerLevel = 3;
constexpr int kWidth = 1 << kBitsPerLevel;

struct Leaf : Node {
  std::array<Tensor, kWidth> items;
};

struct Branch : Node {
  std::array<NodeRef, kWidth> children;
};

auto& ItemsOf(Node& leaf) { return static_cast<Leaf&>(leaf).items; }
auto& ChildrenOf(Node& branch) { return static_cast<Branch&>(branch).children; }
int64_t CountOf(const NodeRef& node) { return node != nullptr ? node->count : 0; }

// The position, in a node of that height, of the child or item that holds `index`.
int SlotOf(int64_t index, int height) {
  return static_cast<int>((index >> (kBitsPerLevel * height)) % kWidth);
}
// How many indices each child or item of such a node stands for.
int64_t SlotSpan(int height) { return int64_t{1} << (kBitsPerLevel * height); }
bool Reaches(int height, int64_t index) { return index >> (kBitsPerLevel * height) < kWidth; }

template <typename Kind>
NodeRef NewLike(const Node* original) {
  return original != nullptr ? std::make_shared<Kind>(static_cast<const Kind&>(*original))
                             : std::make_shared<Kind>();
}

// Makes `node` exist and have no other owner, for changing it.
Node& Writable(NodeRef& node, int height) {
  if (node.use_count() != 1) {
    node = height == 0 ? NewLike<Leaf>(node.get()) : NewLike<Branch>(node.get());
    return *node;
  }
  node->is_zero = false;
  if (node->has_zeroed.load(std::memory_order_relaxed)) {
    node->zeroed.store(nullptr);
    node->has_zeroed = false;
  }
  return *node;
}

// To call after any of the node's own items or children has changed.
void Recount(NodeRef& node, int height) {
  node->count = 0;
  for (int slot = 0; slot < kWidth; ++slot) {
    node->count +=
        height == 0 ? int64_t{ItemsOf(*node)[slot].has_value()} : CountOf(ChildrenOf(*node)[slot]);
  }
  if (node->count == 0) node.reset();
}

// Returns whether the index had no tensor before.
bool SetBelow(NodeRef& node, int height, int64_t index, Tensor& item) {
  Node& own = Writable(node, height);
  const int slot = SlotOf(index, height);
  const bool is_new = height == 0 ? !std::exchange(ItemsOf(own)[slot], std::move(item)).has_value()
                                  : SetBelow(ChildrenOf(own)[slot], height - 1, index, item);
  if (is_new) ++own.count;
  return is_new;
}

// `size` counts from the node's first index.
void TruncateBelow(NodeRef& node, int height, int64_t size) {
  if (size <= 0) node.reset();
  if (node == nullptr || !Reaches(height, size)) return;
  Node& own = Writable(node, height);
  for (int slot = SlotOf(size, height); slot < kWidth; ++slot) {
    if (height == 0) {
      ItemsOf(own)[slot].Reset();
    } else {
      TruncateBelow(ChildrenOf(own)[slot], height - 1, size - slot * SlotSpan(height));
    }
  }
  Recount(node, height);
}

Status VisitBelow(const NodeRef& node, int height, int64_t first_index,
                  FunctionRef<Status(int64_t, const Tensor&)> visit) {
  for (int slot = 0; node != nullptr && slot < kWidth; ++slot) {
    const int64_t index = first_index + slot * SlotSpan(height);
    if (height > 0) {
      RN_RETURN_IF_ERROR(VisitBelow(ChildrenOf(*node)[slot], height - 1, index, visit));
    } else if (const Tensor& item = ItemsOf(*node)[slot]; item.has_value()) {
      RN_RETURN_IF_ERROR(visit(index, item));
    }
  }
  return OkStatus();
}

// Whether `term` would change neither the values of `sum` nor which indices have one.
bool AddsNothing(const NodeRef& term, const NodeRef& sum, int height) {
  if (term == nullptr) return true;
  return term->is_zero && (term == sum || CountOf(sum) / kWidth == SlotSpan(height));
}

Status AddItem(Tensor& sum, const Tensor& term) {
  if (!term.has_value()) return OkStatus();
  RN_ASSIGN_OR_RETURN(sum, sum.has_value() ? AddValues(sum, term) : term);
  return OkStatus();
}

Status AddBelow(NodeRef& sum, const NodeRef& terms, int height) {
  if (AddsNothing(terms, sum, height)) return OkStatus();
  if (AddsNothing(sum, terms, height)) {
    sum = terms;
    return OkStatus();
  }
  Node& own = Writable(sum, height);
  Status status;
  for (int slot = 0; slot < kWidth && status.ok(); ++slot) {
    status = height == 0 ? AddItem(ItemsOf(own)[slot], ItemsOf(*terms)[slot])
                         : AddBelow(ChildrenOf(own)[slot], ChildrenOf(*terms)[slot], height - 1);
  }
  Recount(sum, height);
  return status;
}

StatusOr<NodeRef> ZerosLike(const NodeRef& node, int height) {
  if (node == nullptr || node->is_zero) return node;
  if (NodeRef known = node->zeroed.load()) return known;
  NodeRef zeros;
  Writable(zeros, height);
  for (int slot = 0; slot < kWidth; ++slot) {
    if (height > 0) {
      RN_ASSIGN_OR_RETURN(ChildrenOf(*zeros)[slot], ZerosLike(ChildrenOf(*node)[slot], height - 1));
    } else if (const Tensor& item = ItemsOf(*node)[slot]; item.has_value()) {
      RN_ASSIGN_OR_RETURN(ItemsOf(*zeros)[slot], ZeroValues(item));
    }
  }
  zeros->count = node->count;
  zeros->is_zero = true;
  node->zeroed.store(zeros);
  node->has_zeroed = true;
  return zeros;
}

}  // namespace

int64_t ItemTree::count() const { return CountOf(root_); }

const Tensor* ItemTree::Find(int64_t index) const {
  Node* node = index >= 0 && Reaches(height_, index) ? root_.get() : nullptr;
  for (int height = height_; height > 0 && node != nullptr; --height)
    node = ChildrenOf(*node)[SlotOf(index, height)].get();
  if (node == nullptr) return nullptr;
  const Tensor& item = ItemsOf(*node)[SlotOf(index, 0)];
  return item.has_value() ? &item : nullptr;
}

Status ItemTree::ForEach(FunctionRef<Status(int64_t, const Tensor&)> visit) const {
  return VisitBelow(root_, height_, 0, visit);
}

void ItemTree::GrowTo(int height) {
  for (; height_ < height; ++height_) {
    if (root_ == nullptr) continue;
    auto parent = std::make_shared<Branch>();
    parent->count = root_->count;
    parent->children[0] = std::move(root_);
    root_ = std::move(parent);
  }
}

void ItemTree::Set(int64_t index, Tensor item) {
  while (!Reaches(height_, index)) GrowTo(height_ + 1);
  SetBelow(root_, height_, index, item);
}

void ItemTree::Truncate(int64_t size) { TruncateBelow(root_, height_, size); }

Status ItemTree::Add(ItemTree terms) {
  GrowTo(terms.height_);
  terms.GrowTo(height_);
  return AddBelow(root_, terms.root_, height_);
}

StatusOr<ItemTree> ItemTree::Zeroed() const {
  ItemTree zeros = *this;
  RN_ASSIGN_OR_RETURN(zeros.root_, ZerosLike(root_, height_));
  return zeros;
}

}  // namespace runnel
