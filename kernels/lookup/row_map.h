// A hash map whose keys and values are rows of tensors.
#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor/tensor.h"

namespace runnel {

// The type and shape of one key, or of one value.
struct RowType {
  DType type = DType::kInvalid;
  Shape shape;

  bool operator==(const RowType&) const = default;
};

// Arguments name a row by a tensor and a row number, and are not checked. Entries are numbered from
// zero without gaps. Keys are strings or integers. Not thread-safe.
class RowMap {
 public:
  static constexpr int64_t kAbsent = -1;

  RowMap(const RowType& key, const RowType& value);

  int64_t size() const { return size_; }
  // The entry's number, or kAbsent.
  int64_t Find(const Tensor& keys, int64_t row) const { return slots_[Probe(keys, row)].entry; }
  void CopyValue(int64_t entry, Tensor& values, int64_t row) const {
    CopyElements(values_, entry * value_width_, values, row * value_width_, value_width_);
  }
  // Sets the rows [begin, end) of `values` to those of the keys. The row of a key that is absent is
  // the same row of `defaults`, or its only one.
  void LookUp(const Tensor& keys, const Tensor& defaults, int64_t begin, int64_t end,
              Tensor& values) const;
  bool HasValue(int64_t entry, const Tensor& values, int64_t row) const;

  // Adds an entry, or replaces its value.
  void Put(const Tensor& keys, const Tensor& values, int64_t row);
  void Erase(const Tensor& keys, int64_t row);

  // Makes the values null if they are handles.
  void DropHandles();

  // Copies, with a row for each entry.
  Tensor Keys() const;
  Tensor Values() const;

 private:
  static constexpr int64_t kBlock = 64;  // One bit of a word for each key.

  struct Slot {
    int64_t entry = kAbsent;
    uint64_t hash = 0;
  };

  uint64_t Hash(const Tensor& keys, int64_t row) const;
  // The slot that holds the key, or else the free one where it would go.
  size_t Probe(const Tensor& keys, int64_t row) const;
  // Find for 1 to kBlock keys from row `first` on.
  void FindBlock(const Tensor& keys, int64_t first, int64_t count, int64_t* entries) const;
  void Grow();

  int64_t key_width_;
  int64_t value_width_;
  int64_t size_ = 0;
  // Their first dimension is the capacity.
  Tensor keys_;
  Tensor values_;
  std::vector<Slot> slots_;  // Linear probing. A power of two, and at most half full.
};

// Whether two rows of `width` elements are the same.
bool SameRow(const Tensor& a, int64_t a_row, const Tensor& b, int64_t b_row, int64_t width);

}  // namespace runnel
