// The Philox 4x32-10 generator of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>
#include <cstdint>

namespace runnel {

// A position in a stream of blocks. A block is a function of the key and the counter alone, so
// skipping is free and threads can share the work.
struct Philox {
  static constexpr int kBlockWords = 4;

  // With two zeros, the stream is picked at random.
  static Philox FromSeeds(int64_t seed, int64_t seed2);

  void Skip(uint64_t num_blocks) {
    counter_low += num_blocks;
    if (counter_low < num_blocks) ++counter_high;
  }
  Philox Skipped(uint64_t num_blocks) const {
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

// Reads a stream a word at a time.
class PhiloxWords {
 public:
  explicit PhiloxWords(const Philox& stream) : stream_(stream) {}

  uint32_t Next() {
    if (used_ == Philox::kBlockWords) {
      stream_.Generate(block_.data(), 1);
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
