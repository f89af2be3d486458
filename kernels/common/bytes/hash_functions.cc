// FarmHash, SipHash and MurmurHash, for little-endian machines.
#include "kernels/common/bytes/hash_functions.h"

#include <bit>
#include <cstring>
#include <utility>

namespace runnel {
namespace {

using std::rotl;
using std::rotr;

constexpr uint64_t kFarm0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kFarm1 = 0xb492b66fbe98f273;
constexpr uint64_t kFarm2 = 0x9ae16a3b2f90404f;
constexpr uint64_t kMurmur = 0xc6a4a7935bd1e995;

// Up to eight bytes as a number.
uint64_t Word(const char* bytes, size_t size = 8) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, size);
  return word;
}

uint64_t FoldHighBits(uint64_t x) { return x ^ (x >> 47); }

uint64_t MixPair(uint64_t u, uint64_t v, uint64_t multiplier) {
  const uint64_t mixed = FoldHighBits((u ^ v) * multiplier);
  return FoldHighBits((v ^ mixed) * multiplier) * multiplier;
}

uint64_t MultiplierFor(size_t size) { return kFarm2 + 2 * size; }

uint64_t FingerprintUpTo16(const char* s, size_t size) {
  const uint64_t multiplier = MultiplierFor(size);
  if (size >= 8) {
    const uint64_t head = Word(s) + kFarm2;
    const uint64_t tail = Word(s + size - 8);
    return MixPair(rotr(tail, 37) * multiplier + head, (rotr(head, 25) + tail) * multiplier,
                   multiplier);
  }
  if (size >= 4) return MixPair(size + (Word(s, 4) << 3), Word(s + size - 4, 4), multiplier);
  if (size == 0) return kFarm2;
  const uint64_t front = Word(s, 1) + (Word(s + size / 2, 1) << 8);
  const uint64_t back = size + (Word(s + size - 1, 1) << 2);
  return FoldHighBits(front * kFarm2 ^ back * kFarm0) * kFarm2;
}

// Mixes 16 bytes from each end, and for more than 32 bytes another 16 from each.
uint64_t FingerprintUpTo64(const char* s, size_t size) {
  const uint64_t multiplier = MultiplierFor(size);
  const uint64_t a = Word(s) * (size <= 32 ? kFarm1 : kFarm2);
  const uint64_t b = Word(s + 8);
  const uint64_t c = Word(s + size - 8) * multiplier;
  const uint64_t outer = rotr(a + b, 43) + rotr(c, 30) + Word(s + size - 16) * kFarm2;
  const uint64_t outer_hash = MixPair(outer, a + rotr(b + kFarm2, 18) + c, multiplier);
  if (size <= 32) return outer_hash;
  const uint64_t e = Word(s + 16) * multiplier;
  const uint64_t f = Word(s + 24);
  const uint64_t g = (outer + Word(s + size - 32)) * multiplier;
  const uint64_t h = (outer_hash + Word(s + size - 24)) * multiplier;
  return MixPair(rotr(e + f, 43) + rotr(g, 30) + h, e + rotr(f + a, 18) + g, multiplier);
}

// The state of FarmHash between blocks of 64 bytes.
struct FarmState {
  struct Pair {
    uint64_t first = 0;
    uint64_t second = 0;
  };

  static Pair MixHalfBlock(const char* s, uint64_t a, uint64_t b) {
    const uint64_t start = a + Word(s);
    const uint64_t sum = start + Word(s + 8) + Word(s + 16);
    return {sum + Word(s + 24), rotr(b + start + Word(s + 24), 21) + rotr(sum, 44) + start};
  }

  void Absorb(const char* s, uint64_t multiplier, uint64_t weight) {
    x = rotr(x + y + v.first + Word(s + 8), 37) * multiplier ^ w.second * weight;
    y = rotr(y + v.second + Word(s + 48), 42) * multiplier + v.first * weight + Word(s + 40);
    z = rotr(z + w.first, 33) * multiplier;
    v = MixHalfBlock(s, v.second * multiplier, x + w.first);
    w = MixHalfBlock(s + 32, z + w.second, y + Word(s + 16));
    std::swap(x, z);
  }

  uint64_t x, y, z;
  Pair v, w;
};

uint64_t FingerprintLong(const char* s, size_t size) {
  constexpr uint64_t kSeed = 81;
  FarmState state = {.x = kSeed * kFarm2 + Word(s), .y = kSeed * kFarm1 + 113};
  auto& [x, y, z, v, w] = state;
  z = FoldHighBits(y * kFarm2 + 113) * kFarm2;
  for (size_t done = 0; done + 64 < size; done += 64) state.Absorb(s + done, kFarm1, 1);

  const uint64_t multiplier = kFarm1 + ((z & 0xff) << 1);
  w.first += (size - 1) % 64;
  v.first += w.first;
  w.first += v.first;
  state.Absorb(s + size - 64, multiplier, 9);
  return MixPair(MixPair(v.first, w.first, multiplier) + FoldHighBits(y) * kFarm0 + z,
                 MixPair(v.second, w.second, multiplier) + x, multiplier);
}

uint64_t MurmurStep(uint64_t hash, uint64_t word) {
  return (hash ^ FoldHighBits(word * kMurmur) * kMurmur) * kMurmur;
}

uint64_t MurmurFinish(uint64_t hash) { return FoldHighBits(FoldHighBits(hash) * kMurmur); }

}  // namespace

uint64_t Fingerprint64(std::string_view bytes) {
  if (bytes.size() <= 16) return FingerprintUpTo16(bytes.data(), bytes.size());
  if (bytes.size() <= 64) return FingerprintUpTo64(bytes.data(), bytes.size());
  return FingerprintLong(bytes.data(), bytes.size());
}

uint64_t CombineFingerprints(uint64_t first, uint64_t second) {
  return MurmurFinish(MurmurStep(first ^ kMurmur, second));
}

uint64_t SipHash(uint64_t key0, uint64_t key1, std::string_view bytes) {
  uint64_t v0 = key0 ^ 0x736f6d6570736575;
  uint64_t v1 = key1 ^ 0x646f72616e646f6d;
  uint64_t v2 = key0 ^ 0x6c7967656e657261;
  uint64_t v3 = key1 ^ 0x7465646279746573;
  const auto run_rounds = [&](int count) {
    for (int i = 0; i < count; ++i) {
      v0 += v1;
      v2 += v3;
      v1 = rotl(v1, 13) ^ v0;
      v3 = rotl(v3, 16) ^ v2;
      v0 = rotl(v0, 32) + v3;
      v2 += v1;
      v1 = rotl(v1, 17) ^ v2;
      v3 = rotl(v3, 21) ^ v0;
      v2 = rotl(v2, 32);
    }
  };
  const auto absorb = [&](uint64_t word) {
    v3 ^= word;
    run_rounds(2);
    v0 ^= word;
  };
  const uint64_t size_mark = uint64_t{bytes.size()} << 56;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) absorb(Word(bytes.data()));
  absorb(size_mark | (bytes.empty() ? 0 : Word(bytes.data(), bytes.size())));
  v2 ^= 0xff;
  run_rounds(4);
  return v0 ^ v1 ^ v2 ^ v3;
}

uint64_t MurmurHash(std::string_view bytes) {
  constexpr uint64_t kSeed = 0xDECAFCAFFE;
  uint64_t hash = kSeed ^ bytes.size() * kMurmur;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) hash = MurmurStep(hash, Word(bytes.data()));
  if (!bytes.empty()) hash = (hash ^ Word(bytes.data(), bytes.size())) * kMurmur;
  return MurmurFinish(hash);
}

}  // namespace runnel
