// An ordered map from strings, whose copies share what they have in common.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/hash/hash.h"

namespace runnel {

// A copy takes constant time, and a change logarithmic time. It is a treap of immutable nodes,
// whose priorities are hashes with a seed for each process, so no choice of keys makes it deep.
template <typename Mapped>
class PersistentMap {
 public:
  size_t size() const { return size_; }

  // Null if absent.
  const Mapped* Find(std::string_view key) const {
    const Node* node = root_.get();
    while (node != nullptr && key != node->item->key)
      node = (key < node->item->key ? node->left : node->right).get();
    return node != nullptr ? &node->item->value : nullptr;
  }

  void Put(const std::string& key, Mapped value) {
    const bool is_new = Find(key) == nullptr;
    auto item = std::make_shared<const Item>(key, std::move(value), absl::Hash<std::string>()(key));
    const auto [below, above] = Split(root_, key);
    root_ = Join(Join(below, std::make_shared<const Node>(std::move(item))), above);
    size_ += is_new ? 1 : 0;
  }

  // Returns whether the key was there.
  bool Erase(std::string_view key) {
    if (Find(key) == nullptr) return false;
    const auto [below, above] = Split(root_, key);
    root_ = Join(below, above);
    --size_;
    return true;
  }

  // Calls visit(value) in the order of the keys.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    Walk(root_, visit);
  }

 private:
  struct Item {
    std::string key;
    Mapped value;
    size_t priority;
  };
  struct Node;
  using Tree = std::shared_ptr<const Node>;
  struct Node {
    std::shared_ptr<const Item> item;
    Tree left{};
    Tree right{};
  };

  static Tree WithChildren(const Tree& tree, Tree left, Tree right) {
    return std::make_shared<const Node>(tree->item, std::move(left), std::move(right));
  }

  // The items below `key`, and those above it.
  static std::pair<Tree, Tree> Split(const Tree& tree, std::string_view key) {
    if (tree == nullptr) return {};
    if (key == tree->item->key) return {tree->left, tree->right};
    if (key < tree->item->key) {
      const auto [below, above] = Split(tree->left, key);
      return {below, WithChildren(tree, above, tree->right)};
    }
    const auto [below, above] = Split(tree->right, key);
    return {WithChildren(tree, tree->left, below), above};
  }

  static Tree Join(const Tree& below, const Tree& above) {
    if (below == nullptr || above == nullptr) return below != nullptr ? below : above;
    return below->item->priority > above->item->priority
               ? WithChildren(below, below->left, Join(below->right, above))
               : WithChildren(above, Join(below, above->left), above->right);
  }

  template <typename Visit>
  static void Walk(const Tree& tree, const Visit& visit) {
    if (tree == nullptr) return;
    Walk(tree->left, visit);
    visit(tree->item->value);
    Walk(tree->right, visit);
  }

  Tree root_;
  size_t size_ = 0;
};

}  // namespace runnel
