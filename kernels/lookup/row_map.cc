// Open addressing over rows of tensors.
#include "kernels/lookup/row_map.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "kernels/common/keys/key_hash.h"
#include "kernels/common/movement/run_copier.h"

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

// The address of an entry of `size` bytes, or `otherwise` for kAbsent. A mask chooses, since
// whether a key is absent is hard to predict.
template <typename T>
const T* EntryOr(const T* entries, int64_t entry, int64_t size, const T* otherwise) {
  const intptr_t is_absent = entry >> 63;
  const intptr_t address = reinterpret_cast<intptr_t>(entries) + entry * size;
  return reinterpret_cast<const T*>((reinterpret_cast<intptr_t>(otherwise) & is_absent) |
                                    (address & ~is_absent));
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
  if (key_width_ == 1 && kIndexTypes.contains(keys.dtype())) return HashOfNumber(IntAt(keys, row));
  if (keys.dtype() != DType::kString) {
    return std::hash<std::string_view>()(BytesOfRow(keys, row, key_width_));
  }
  uint64_t hash = 0;
  for (const TString& text : keys.flat<TString>().subspan(row * key_width_, key_width_)) {
    hash = hash * 31 + HashOfText(text);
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

void RowMap::FindBlock(const Tensor& keys, int64_t first, int64_t count, int64_t* entries) const {
  const DType type = keys.dtype();
  if (key_width_ != 1 || (type != DType::kString && !kIndexTypes.contains(type))) {
    for (int64_t i = 0; i < count; ++i) entries[i] = Find(keys, first + i);
    return;
  }
  const Slot* slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  uint64_t hashes[kBlock];
  const auto hash_all = [&](const auto* all, auto hash_of) {
    for (int64_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(all[first + i]);
      __builtin_prefetch(slots + (hashes[i] & mask));
    }
  };
  if (type == DType::kString) {
    hash_all(keys.data<TString>(), [](const TString& text) { return HashOfText(text); });
  } else if (type == DType::kInt64) {
    hash_all(keys.data<int64_t>(), [](int64_t key) { return HashOfNumber(key); });
  } else {
    hash_all(keys.data<int32_t>(), [](int64_t key) { return HashOfNumber(key); });
  }

  // Each round reads one slot for every key that is still open, and no branch depends on what it
  // has read. So the loads overlap, however large the table is.
  const auto stays_open = [&](int64_t i, size_t distance) -> uint64_t {
    const Slot slot = slots[(hashes[i] + distance) & mask];
    entries[i] = slot.entry;
    return ((slot.hash ^ hashes[i]) & ~static_cast<uint64_t>(slot.entry >> 63)) != 0 ? 1 : 0;
  };
  uint64_t open = 0;
  for (int64_t i = count - 1; i >= 0; --i) open = 2 * open + stays_open(i, 0);
  for (size_t distance = 1; open != 0; ++distance) {
    for (uint64_t rest = std::exchange(open, 0); rest != 0; rest &= rest - 1) {
      open |= rest & -rest & -stays_open(std::countr_zero(rest), distance);
    }
  }
  if (type != DType::kString) return;

  // Different strings may share a hash. Comparing an absent key with itself spares a branch.
  const TString* key = keys.data<TString>() + first;
  for (int64_t i = 0; i < count; ++i, ++key) {
    const TString& found = *EntryOr(keys_.data<TString>(), entries[i], sizeof(TString), key);
    if (!SameText(found, *key)) entries[i] = Find(keys, first + i);
  }
}

void RowMap::LookUp(const Tensor& keys, const Tensor& defaults, int64_t begin, int64_t end,
                    Tensor& values) const {
  if (value_width_ == 0) return;
  const auto size = static_cast<int64_t>(value_width_ * ElementSize(values_.dtype()));
  const int64_t default_step = defaults.num_elements() == value_width_ ? 0 : size;
  for (int64_t first = begin; first < end; first += kBlock) {
    const int64_t count = std::min(kBlock, end - first);
    int64_t entries[kBlock];
    FindBlock(keys, first, count, entries);
    WithRunCopier(values_.dtype(), value_width_, [&, size, default_step](const auto& copy) {
      const char* stored = values_.bytes();
      const char* fallback = defaults.bytes() + first * default_step;
      char* out = values.bytes() + first * size;
      for (const int64_t entry : std::span(entries, count)) {
        copy(EntryOr(stored, entry, size, fallback), out);
        fallback += default_step;
        out += size;
      }
    });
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
  // Collisions cost more than misses of the nearer caches, so a small map is kept emptier.
  constexpr int64_t kMaxSparseCapacity = int64_t{1} << 16;
  std::vector<Slot> slots((capacity <= kMaxSparseCapacity ? 4 : 2) * capacity);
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
