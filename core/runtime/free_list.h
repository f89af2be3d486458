// Hands each concurrent run its own working state, and takes it back for the next.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace runnel {

// Thread-safe. A single caller gets by with one atomic exchange each way.
template <typename T>
class FreeList {
 public:
  FreeList() = default;
  ~FreeList() { delete latest_.load(); }
  FreeList(const FreeList&) = delete;
  FreeList& operator=(const FreeList&) = delete;

  // A used T if there is one, or else a new one.
  std::unique_ptr<T> Take() {
    if (T* latest = latest_.exchange(nullptr, std::memory_order_acquire))
      return std::unique_ptr<T>(latest);
    const std::scoped_lock lock(mutex_);
    if (others_.empty()) return std::make_unique<T>();
    std::unique_ptr<T> item = std::move(others_.back());
    others_.pop_back();
    num_unused_ = std::min(num_unused_, others_.size());
    return item;
  }

  void Return(std::unique_ptr<T> item) {
    item.reset(latest_.exchange(item.release(), std::memory_order_acq_rel));
    if (item == nullptr) return;
    const std::scoped_lock lock(mutex_);
    others_.push_back(std::move(item));
  }

  // Destroys the items that are not taken.
  void Clear() {
    delete latest_.exchange(nullptr, std::memory_order_acq_rel);
    const std::scoped_lock lock(mutex_);
    others_.clear();
    num_unused_ = 0;
  }

  // Destroys the items, but for the latest, that have not been taken since the previous call.
  void DropUnused() {
    const std::scoped_lock lock(mutex_);
    others_.erase(others_.begin(), others_.begin() + num_unused_);
    num_unused_ = others_.size();
  }

 private:
  std::atomic<T*> latest_ = nullptr;
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> others_;
  size_t num_unused_ = 0;  // At the front of others_.
};

}  // namespace runnel
