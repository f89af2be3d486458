// The rounds of Philox.
#include "kernels/random/philox.h"

#include <random>

namespace runnel {
namespace {

constexpr int kRounds = 10;
constexpr uint64_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

constexpr uint32_t Low(uint64_t bits) { return static_cast<uint32_t>(bits); }
constexpr uint32_t High(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

// Works on `kCount` blocks side by side, so that the compiler can vectorize each round.
template <int kCount>
void GenerateTogether(Philox& stream, uint32_t* words) {
  uint32_t state[Philox::kBlockWords][kCount];
  for (int i = 0; i < kCount; ++i, stream.Skip(1)) {
    state[0][i] = Low(stream.counter_low);
    state[1][i] = High(stream.counter_low);
    state[2][i] = Low(stream.counter_high);
    state[3][i] = High(stream.counter_high);
  }
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint32_t key_low = Low(stream.key) + round * kKeySteps[0];
    const uint32_t key_high = High(stream.key) + round * kKeySteps[1];
    for (int i = 0; i < kCount; ++i) {
      const uint64_t first = kMultipliers[0] * state[0][i];
      const uint64_t second = kMultipliers[1] * state[2][i];
      state[0][i] = High(second) ^ state[1][i] ^ key_low;
      state[1][i] = Low(second);
      state[2][i] = High(first) ^ state[3][i] ^ key_high;
      state[3][i] = Low(first);
    }
  }
  for (int i = 0; i < kCount; ++i) {
    for (const auto& word : state) *words++ = word[i];
  }
}

}  // namespace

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
