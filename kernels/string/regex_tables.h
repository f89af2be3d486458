// Unicode tables that take the place of RE2's own.
//
// The only RE2 that can be linked statically has older tables than TensorFlow's. Each of its tables
// is in an archive member of its own, which the linker leaves out once these symbols are defined.
// The types repeat the layout that RE2 2020-04-01 reads, so they have to be checked when its pin
// moves. regex_ops.optest fails if they no longer fit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace re2 {

struct CharacterRange {
  int32_t first;
  int32_t last;
};

// A class such as \p{Greek}.
struct UGroup {
  template <size_t kCount>
  constexpr UGroup(const char* name, const CharacterRange (&ranges)[kCount])
      : name(name), ranges(ranges), num_ranges(kCount) {}

  const char* name;
  int sign = 1;                         // The class is not negated.
  const void* narrow_ranges = nullptr;  // Of 16 bits. The wide ones can hold those too.
  int num_narrow_ranges = 0;
  const CharacterRange* ranges;
  int num_ranges;
};

// Each character from `first` to `last` is `distance` before the next in the cycle of those that
// differ only in case. The distances 1 and -1 stand for pairs, which begin at even and at odd
// characters.
struct CaseFold {
  int32_t first;
  int32_t last;
  int32_t distance;
};

// NOLINTBEGIN(readability-identifier-naming): RE2 refers to these names.
extern const UGroup unicode_groups[];
extern const int num_unicode_groups;
extern const CaseFold unicode_casefold[];
extern const int num_unicode_casefold;
// NOLINTEND(readability-identifier-naming)

}  // namespace re2
