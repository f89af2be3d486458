// The floating-point mode that the library computes in, whatever the host has chosen.
#pragma once

#include <cstdint>

namespace runnel {

// While this lives, the thread rounds to nearest and traps nothing. Then the caller's mode is back.
class ScopedFloatMode {
 public:
  enum class Denormals : uint8_t { kKeep, kFlush };

  explicit ScopedFloatMode(Denormals denormals) : outer_(Read()) {
    const uint64_t wanted =
        kStandardBits | (denormals == Denormals::kFlush ? kFlushBits : 0) | (outer_ & kFlagBits);
    changed_bits_ = wanted ^ outer_;
    if (changed_bits_ != 0) Write(wanted);
  }
  ~ScopedFloatMode() {
    if (changed_bits_ != 0) Write(outer_);
  }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  // MXCSR, and above it the x87 control word, which long double and parts of libc obey.
  static constexpr uint64_t kStandardBits = uint64_t{0x037f} << 32 | 0x1f80;
  static constexpr uint64_t kFlushBits = 0x8040;
  static constexpr uint64_t kFlagBits = 0x3f;

  static uint64_t Read() {
    uint16_t x87 = 0;
    asm volatile("fnstcw %0" : "=m"(x87));
    return uint64_t{x87} << 32 | __builtin_ia32_stmxcsr();
  }
  void Write(uint64_t mode) const {
    __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode));
    if (changed_bits_ >> 32 == 0) return;
    // The x87 would trap later on a flag that was raised while its trap was off.
    const auto x87 = static_cast<uint16_t>(mode >> 32);
    asm volatile("fnclex; fldcw %0" : : "m"(x87));
  }
#elif defined(__aarch64__)
  static constexpr uint64_t kStandardBits = 0;  // FPCR.
  static constexpr uint64_t kFlushBits = 1 << 24;
  static constexpr uint64_t kFlagBits = 0;

  static uint64_t Read() { return __builtin_aarch64_get_fpcr64(); }
  static void Write(uint64_t mode) { __builtin_aarch64_set_fpcr64(mode); }
#endif

  uint64_t outer_;
  uint64_t changed_bits_;
};

// The mode that kernels run in.
class ScopedFlushDenormals : ScopedFloatMode {
 public:
  ScopedFlushDenormals() : ScopedFloatMode(Denormals::kFlush) {}
};

}  // namespace runnel
