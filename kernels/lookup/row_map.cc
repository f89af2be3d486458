// Open addressing over rows of tensors.
#include "kernels/lookup/row_map.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <string_view>

namespace runnel {
namespace {

Tensor EmptyRows(const RowType& row) {
  Shape shape = row.shape;
  shape.insert(0, 0);
  return {row.type, shape};
}

// The first `count` rows, in a new tensor of `capacity` rows.
Tensor CopyOfRows(const Tensor& rows, int64_t count, int64_t capacity) {
  Shape shape = rows.shape();
  shape[0] = capacity;
  Tensor copy(rows.dtype(), shape);
  CopyElements(rows, 0, copy, 0, count * shape.Product(1));
  return copy;
}

std::string_view BytesOfRow(const Tensor& rows, int64_t row, int64_t width) {
  const size_t size = width * ElementSize(rows.dtype());
  return {rows.bytes() + row * size, size};
}

}  // namespace

bool SameRow(const Tensor& a, int64_t a_row, const Tensor& b, int64_t b_row, int64_t width) {
  if (a.dtype() != DType::kString)
    return BytesOfRow(a, a_row, width) == BytesOfRow(b, b_row, width);
  return std::ranges::equal(a.flat<TString>().subspan(a_row * width, width),
                            b.flat<TString>().subspan(b_row * width, width));
}

RowMap::RowMap(const RowType& key, const RowType& value)
    : key_width_(key.shape.num_elements()),
      value_width_(value.shape.num_elements()),
      keys_(EmptyRows(key)),
      values_(EmptyRows(value)),
      slots_(1) {}

void RowMap::DropHandles() {
  if (!kHandleTypes.contains(values_.dtype())) return;
  for (Handle& handle : values_.flat<Handle>()) handle.reset();
}

uint64_t RowMap::Hash(const Tensor& keys, int64_t row) const {
  constexpr std::hash<std::string_view> kHash;
  if (keys.dtype() != DType::kString) return kHash(BytesOfRow(keys, row, key_width_));
  uint64_t hash = 0;
  for (const TString& text : keys.flat<TString>().subspan(row * key_width_, key_width_)) {
    hash = hash * 31 + kHash(text.view());
  }
  return hash;
}

size_t RowMap::Probe(const Tensor& keys, int64_t row) const {
  const uint64_t hash = Hash(keys, row);
  const size_t mask = slots_.size() - 1;
  for (size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot& slot = slots_[index];
    if (slot.entry == kAbsent) return index;
    if (slot.hash == hash && SameRow(keys_, slot.entry, keys, row, key_width_)) return index;
  }
}

bool RowMap::HasValue(int64_t entry, const Tensor& values, int64_t row) const {
  return SameRow(values_, entry, values, row, value_width_);
}

// Nothing changes until all memory has been found.
void RowMap::Grow() {
  const int64_t capacity = std::max<int64_t>(2 * size_, 1);
  Tensor keys = CopyOfRows(keys_, size_, capacity);
  Tensor values = CopyOfRows(values_, size_, capacity);
  std::vector<Slot> slots(2 * capacity);
  const size_t mask = slots.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.entry == kAbsent) continue;
    size_t index = slot.hash & mask;
    while (slots[index].entry != kAbsent) index = (index + 1) & mask;
    slots[index] = slot;
  }
  keys_ = std::move(keys);
  values_ = std::move(values);
  slots_ = std::move(slots);
}

void RowMap::Put(const Tensor& keys, const Tensor& values, int64_t row) {
  if (size_ == keys_.dim(0)) Grow();
  Slot& slot = slots_[Probe(keys, row)];
  if (slot.entry == kAbsent) {
    CopyElements(keys, row * key_width_, keys_, size_ * key_width_, key_width_);
    slot = {.entry = size_++, .hash = Hash(keys, row)};
  }
  CopyElements(values, row * value_width_, values_, slot.entry * value_width_, value_width_);
}

void RowMap::Erase(const Tensor& keys, int64_t row) {
  size_t gap = Probe(keys, row);
  const int64_t entry = slots_[gap].entry;
  if (entry == kAbsent) return;

  // Later slots of the same run move back, unless that would put them before their home.
  const size_t mask = slots_.size() - 1;
  for (size_t next = (gap + 1) & mask; slots_[next].entry != kAbsent; next = (next + 1) & mask) {
    if (((next - slots_[next].hash) & mask) < ((next - gap) & mask)) continue;
    slots_[gap] = slots_[next];
    gap = next;
  }
  slots_[gap] = {};

  // The last entry takes the freed number.
  const int64_t last = --size_;
  if (entry == last) return;
  slots_[Probe(keys_, last)].entry = entry;
  CopyElements(keys_, last * key_width_, keys_, entry * key_width_, key_width_);
  CopyValue(last, values_, entry);
}

Tensor RowMap::Keys() const { return CopyOfRows(keys_, size_, size_); }
Tensor RowMap::Values() const { return CopyOfRows(values_, size_, size_); }

}  // namespace runnel
