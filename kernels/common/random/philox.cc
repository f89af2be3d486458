// Seeding Philox, and generating many blocks.
#include "kernels/common/random/philox.h"

#include <random>

namespace runnel {
Philox Philox::FromSeeds(int64_t seed, int64_t seed2) {
  if (seed != 0 || seed2 != 0) {
    return {.key = static_cast<uint64_t>(seed), .counter_high = static_cast<uint64_t>(seed2)};
  }
  std::random_device device;
  std::uniform_int_distribution<uint64_t> any;
  return {.key = any(device), .counter_high = any(device)};
}

void Philox::Generate(uint32_t* words, int64_t num_blocks) {
  constexpr int kBatch = 32;
  int64_t done = 0;
  for (; done + kBatch <= num_blocks; done += kBatch) {
    GenerateTogether<kBatch>(*this, words + done * kBlockWords);
  }
  for (; done < num_blocks; ++done) GenerateTogether<1>(*this, words + done * kBlockWords);
}

}  // namespace runnel
