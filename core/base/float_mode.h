// The floating-point mode that kernels run in.
#pragma once

#include <cstdint>

namespace runnel {

// Flushes denormals to zero on this thread while it lives, then restores the caller's mode.
class ScopedFlushDenormals {
 public:
  ScopedFlushDenormals() : saved_(ReadMode()) { WriteMode(saved_ | kFlushBits); }
  ~ScopedFlushDenormals() { WriteMode(saved_); }
  ScopedFlushDenormals(const ScopedFlushDenormals&) = delete;
  ScopedFlushDenormals& operator=(const ScopedFlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kFlushBits = 0x8040;  // FTZ and DAZ in MXCSR.
  static uint64_t ReadMode() { return __builtin_ia32_stmxcsr(); }
  static void WriteMode(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlushBits = 1 << 24;  // FZ in FPCR.
  static uint64_t ReadMode() { return __builtin_aarch64_get_fpcr64(); }
  static void WriteMode(uint64_t mode) { __builtin_aarch64_set_fpcr64(mode); }
#endif

  uint64_t saved_;
};

}  // namespace runnel
