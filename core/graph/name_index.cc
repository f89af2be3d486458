// Linear probing. Slots are always filled in the order of the numbers, so emptying them in reverse
// cuts no other name's path.
#include "core/graph/name_index.h"

#include <algorithm>
#include <functional>

namespace runnel {
namespace {

uint32_t HashOf(std::string_view name) { return std::hash<std::string_view>()(name); }

}  // namespace

size_t NameIndex::PlaceOf(const Entry& entry) const {
  const size_t mask = slots_.size() - 1;
  for (size_t place = entry.hash & mask;; place = (place + 1) & mask) {
    const Slot& slot = slots_[place];
    if (slot.number < 0 || (slot.hash == entry.hash && entries_[slot.number].name == entry.name))
      return place;
  }
}

void NameIndex::Grow() {
  slots_ = std::vector<Slot>(std::max<size_t>(16, 2 * slots_.size()));
  int number = 0;
  for (const Entry& entry : entries_) slots_[PlaceOf(entry)] = {entry.hash, number++};
}

bool NameIndex::Add(std::string_view name) {
  if (2 * entries_.size() >= slots_.size()) Grow();
  const Entry entry{name, HashOf(name)};
  Slot& slot = slots_[PlaceOf(entry)];
  if (slot.number >= 0) return false;
  entries_.push_back(entry);
  slot = {entry.hash, static_cast<int>(entries_.size()) - 1};
  return true;
}

int NameIndex::Find(std::string_view name) const {
  return slots_.empty() ? -1 : slots_[PlaceOf({name, HashOf(name)})].number;
}

void NameIndex::Truncate(int count) noexcept {
  for (; std::ssize(entries_) > count; entries_.pop_back()) slots_[PlaceOf(entries_.back())] = {};
}

}  // namespace runnel
