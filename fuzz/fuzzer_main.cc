// Runs one target under libFuzzer, for ci/fuzz:
//
//   fuzzer TARGET FOLDER [libFuzzer's arguments]   seeds FOLDER/corpus, fills FOLDER/findings
//   fuzzer TARGET --replay FILE                    shows an input, and runs it
//   fuzzer --list                                  names the targets
#include <cstdio>
#include <cstring>

#include "core/base/files.h"
#include "fuzz/target.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const char*, size_t));

namespace runnel::fuzz {
namespace {

// GCC reports only the address of each block that runs. libFuzzer watches this section.
constexpr size_t kNumCounters = 1 << 18;
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] uint8_t counters[kNumCounters];

const Target* target = nullptr;
const char* folder = nullptr;
std::string_view current_input;

int RunOne(const char* data, size_t size) {
  current_input = {data, size};
  Run(*target, current_input);
  return 0;
}

int Replay(const std::string& path) {
  const std::string input = ReadFile(path).value();
  if (target->describe != nullptr) std::fprintf(stderr, "%s\n", target->describe(input).c_str());
  std::puts(Run(*target, input) ? "accepted" : "refused");
  return 0;
}

int Fuzz(const Inputs& seeds, std::vector<char*> arguments) {
  std::string corpus = JoinPath(folder, "corpus");
  std::string findings = StrCat("-artifact_prefix=", folder, "/findings/");
  CreateDirectories(JoinPath(folder, "findings")).IgnoreError();
  CreateDirectories(corpus).IgnoreError();
  for (size_t i = 0; i < seeds.size(); ++i) {
    WriteFile(StrCat(corpus, "/seed-", i), seeds[i]).IgnoreError();
  }
  arguments.insert(arguments.end(), {findings.data(), corpus.data(), nullptr});
  int count = static_cast<int>(arguments.size()) - 1;
  char** values = arguments.data();
  return LLVMFuzzerRunDriver(&count, &values, RunOne);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::no_sanitize("address", "undefined")]] void __wrap___sanitizer_cov_trace_pc() {
  const auto address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  uint8_t& counter = counters[(address - reinterpret_cast<uintptr_t>(counters)) / 8 % kNumCounters];
  if (counter < UINT8_MAX) ++counter;
}

// Undefined behavior does not end the run, so that one run finds every place. This keeps the input.
extern "C" [[gnu::visibility("default")]] void __ubsan_on_report() {
  if (folder == nullptr) return;
  const std::string path =
      StrCat(folder, "/findings/undefined-", std::hash<std::string_view>()(current_input));
  std::fprintf(stderr, "Test unit written to %s\n", path.c_str());
  if (std::FILE* file = std::fopen(path.c_str(), "wb")) {  // WriteFile is within the Sandbox.
    std::fwrite(current_input.data(), 1, current_input.size(), file);
    std::fclose(file);
  }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  const std::string changed = Mutated(*target, {data, size}, random);
  return changed.empty() || changed.size() > max_size ? size : changed.copy(data, max_size);
}

}  // namespace runnel::fuzz

int main(int argc, char** argv) {
  namespace fuzz = runnel::fuzz;
  if (argc == 2 && std::strcmp(argv[1], "--list") == 0) {
    for (const fuzz::Target* target : fuzz::kTargets) std::puts(std::string(target->name).c_str());
    return 0;
  }
  fuzz::target = argc >= 3 ? fuzz::FindTarget(argv[1]) : nullptr;
  if (fuzz::target == nullptr) {
    std::fputs("usage: fuzzer --list | TARGET FOLDER [OPTIONS] | TARGET --replay FILE\n", stderr);
    return 2;
  }
  const fuzz::Inputs seeds = fuzz::target->seeds();
  if (argc == 4 && std::strcmp(argv[2], "--replay") == 0) return fuzz::Replay(argv[3]);
  fuzz::folder = argv[2];
  std::vector<char*> arguments = {argv[0]};
  arguments.insert(arguments.end(), argv + 3, argv + argc);
  return fuzz::Fuzz(seeds, std::move(arguments));
}
