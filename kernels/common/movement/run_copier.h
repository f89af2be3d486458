// Copying one short run of elements, in loops that copy many runs of the same length.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/tensor/tensor.h"

namespace runnel {

template <int kBytes>
struct FixedCopier {
  void operator()(const char* from, char* to) const { std::memcpy(to, from, kBytes); }
};

// For runs of kBytes to 2 * kBytes: a move from each end, which may overlap, beats calling memcpy.
template <int kBytes>
struct TwoMoveCopier {
  void operator()(const char* from, char* to) const {
    std::memcpy(to, from, kBytes);
    std::memcpy(to + bytes - kBytes, from + bytes - kBytes, kBytes);
  }
  int64_t bytes;
};

struct LongCopier {
  void operator()(const char* from, char* to) const { std::memcpy(to, from, bytes); }
  int64_t bytes;
};

// For strings and handles.
struct ObjectCopier {
  void operator()(const char* from, char* to) const { CopyElements(type, from, to, count); }
  DType type;
  int64_t count;
};

// Calls body(copy), where copy(from, to) is the fastest way to copy `count` elements of `type`.
template <typename Body>
void WithRunCopier(DType type, int64_t count, const Body& body) {
  if (!IsPlain(type)) return body(ObjectCopier{type, count});
  const int64_t bytes = count * static_cast<int64_t>(ElementSize(type));
  if (bytes == 4) return body(FixedCopier<4>());
  if (bytes == 8) return body(FixedCopier<8>());
  if (bytes == 1) return body(FixedCopier<1>());
  if (bytes == 2) return body(FixedCopier<2>());
  if (bytes == 3) return body(FixedCopier<3>());
  if (bytes > 8 && bytes <= 16) return body(TwoMoveCopier<8>{bytes});
  if (bytes > 16 && bytes <= 32) return body(TwoMoveCopier<16>{bytes});
  if (bytes > 32 && bytes <= 64) return body(TwoMoveCopier<32>{bytes});
  return body(LongCopier{bytes});
}

// About how many cycles copying one element takes.
constexpr double CopyCost(DType type) {
  return IsPlain(type) ? static_cast<double>(ElementSize(type)) / 8 : 20;
}

}  // namespace runnel
