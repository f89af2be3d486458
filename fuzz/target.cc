// Finds targets, and calls them within a sandbox.
#include "fuzz/target.h"

#include "core/base/status.h"
#include "fuzz/sandbox.h"

namespace runnel::fuzz {

const Target* FindTarget(std::string_view name) {
  for (const Target* target : kTargets) {
    if (target->name == name) return target;
  }
  return nullptr;
}

// Below the C API, running out of memory is an exception.
bool Run(const Target& target, std::string_view input) {
  const Sandbox sandbox;
  return CatchExceptions([&] { return target.run(input) ? OkStatus() : Aborted("refused"); }).ok();
}

std::string Mutated(const Target& target, std::string_view input, Random& random) {
  const Sandbox sandbox;
  std::string changed(input);
  CatchExceptions([&] {
    do {
      target.mutate(changed, random);
    } while (random.OneIn(3));
    return OkStatus();
  }).IgnoreError();
  return changed;
}

}  // namespace runnel::fuzz
