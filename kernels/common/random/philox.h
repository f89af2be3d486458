// The Philox 4x32-10 generator of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/device/portable.h"

namespace runnel {

// A position in a stream of blocks. A block is a function of the key and the counter alone, so
// skipping is free and threads can share the work.
struct Philox {
  static constexpr int kBlockWords = 4;

  // With two zeros, the stream is picked at random.
  static Philox FromSeeds(int64_t seed, int64_t seed2);

  RN_HOST_DEVICE void Skip(uint64_t num_blocks) {
    counter_low += num_blocks;
    if (counter_low < num_blocks) ++counter_high;
  }
  RN_HOST_DEVICE Philox Skipped(uint64_t num_blocks) const {
    Philox later = *this;
    later.Skip(num_blocks);
    return later;
  }

  // Writes the next blocks and moves past them.
  void Generate(uint32_t* words, int64_t num_blocks);

  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;
};

// Writes the next `kCount` blocks and moves past them. It works on them side by side, so that the
// compiler can vectorize each round.
template <int kCount>
RN_HOST_DEVICE void GenerateTogether(Philox& stream, uint32_t* words) {
  constexpr int kRounds = 10;
  constexpr uint64_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
  constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
  const auto low = [](uint64_t bits) { return static_cast<uint32_t>(bits); };
  const auto high = [](uint64_t bits) { return static_cast<uint32_t>(bits >> 32); };

  uint32_t state[Philox::kBlockWords][kCount];
  for (int i = 0; i < kCount; ++i, stream.Skip(1)) {
    state[0][i] = low(stream.counter_low);
    state[1][i] = high(stream.counter_low);
    state[2][i] = low(stream.counter_high);
    state[3][i] = high(stream.counter_high);
  }
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint32_t key_low = low(stream.key) + round * kKeySteps[0];
    const uint32_t key_high = high(stream.key) + round * kKeySteps[1];
    for (int i = 0; i < kCount; ++i) {
      const uint64_t first = kMultipliers[0] * state[0][i];
      const uint64_t second = kMultipliers[1] * state[2][i];
      state[0][i] = high(second) ^ state[1][i] ^ key_low;
      state[1][i] = low(second);
      state[2][i] = high(first) ^ state[3][i] ^ key_high;
      state[3][i] = low(first);
    }
  }
  for (int i = 0; i < kCount; ++i) {
    for (const auto& word : state) *words++ = word[i];
  }
}

// Reads a stream a word at a time.
class PhiloxWords {
 public:
  RN_HOST_DEVICE explicit PhiloxWords(const Philox& stream) : stream_(stream) {}

  RN_HOST_DEVICE uint32_t Next() {
    if (used_ == Philox::kBlockWords) {
      GenerateTogether<1>(stream_, block_.data());
      used_ = 0;
    }
    return block_[used_++];
  }

 private:
  Philox stream_;
  std::array<uint32_t, Philox::kBlockWords> block_ = {};
  int used_ = Philox::kBlockWords;
};

}  // namespace runnel
