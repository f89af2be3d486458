// Numbers names in the order of their adding, and finds them again.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace runnel {

// It does not own the names. A look-up touches one place in a flat table, which in a graph of a
// million nodes is several times faster than a map of linked entries.
class NameIndex {
 public:
  // Gives `name` the next number. False, with no change, if it has one already.
  bool Add(std::string_view name);
  // -1 if absent.
  int Find(std::string_view name) const;
  // Removes the names from number `count` on.
  void Truncate(int count) noexcept;

 private:
  struct Slot {
    uint32_t hash = 0;
    int number = -1;
  };
  struct Entry {
    std::string_view name;
    uint32_t hash;
  };

  // The slot that holds the name, or else the empty one where it belongs.
  size_t PlaceOf(const Entry& entry) const;
  void Grow();

  std::vector<Entry> entries_;
  std::vector<Slot> slots_;  // A power of two of them, at most half in use.
};

}  // namespace runnel
