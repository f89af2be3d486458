// What concerns the whole process: the version, the XLA switches and free ports.

#include "core/base/os/process.h"

#include <atomic>
#include <string_view>

#include "tensorflow/c/c_api_experimental.h"

namespace {

// Remembered for their getters. Nothing else reads them.
constinit std::atomic<unsigned char> xla_lazy_compilation = 1;
constinit std::atomic<unsigned char> xla_cpu_global_jit = 0;
constinit std::atomic<unsigned char> xla_auto_jit = 0;
constinit std::atomic<unsigned char> xla_constant_folding_disabled = 0;

unsigned char ZeroOrOne(bool value) { return value ? 1 : 0; }

}  // namespace

const char* TF_Version() { return "2.19.1"; }

void TF_InitMain(const char* /*usage*/, int* /*argc*/, char*** /*argv*/) {}

unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable) {
  return xla_lazy_compilation.exchange(ZeroOrOne(enable != 0));
}

unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable) {
  return xla_cpu_global_jit.exchange(ZeroOrOne(enable != 0));
}

// A mode is "fusible", a level, or "single-gpu(level)". Levels above zero turn it on.
void TF_SetXlaAutoJitMode(const char* mode) {
  const std::string_view text = mode != nullptr ? mode : "";
  const bool has_positive_level = text.find_first_of("123456789") != std::string_view::npos &&
                                  text.find("-1") == std::string_view::npos;
  xla_auto_jit = ZeroOrOne(text == "fusible" || has_positive_level);
}

unsigned char TF_GetXlaAutoJitEnabled() { return xla_auto_jit; }

void TF_SetXlaMinClusterSize(int /*size*/) {}

unsigned char TF_GetXlaConstantFoldingDisabled() { return xla_constant_folding_disabled; }

void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable) {
  xla_constant_folding_disabled = ZeroOrOne(should_enable != 0);
}

int TF_PickUnusedPortOrDie() { return runnel::PickUnusedPort(); }
