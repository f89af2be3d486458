// The loops of MovementLoops.
#include "kernels/simd/movement/loops.h"

#include <cstring>

#include "kernels/simd/typed_vector.h"

namespace runnel::simd {
namespace {

// An element is kWords words.
template <typename Word, int kWords = 1>
void Repeat(const void* from, int64_t count, int64_t times, void* to) {
  using V = VectorOf<Word>;
  const int64_t length = times * kWords;
  auto* out = static_cast<Word*>(to);
  const Word* end = out + count * length;
  for (int64_t i = 0; i < count; ++i, out += length) {
    Word element[kWords];
    std::memcpy(element, static_cast<const char*>(from) + i * sizeof(element), sizeof(element));
    const V copies =
        Shuffled<LowHalvesZipped>(Filled<V>(element[0]), Filled<V>(element[kWords - 1]));
    // Whole vectors are quickest. The next element's copies overwrite any that are too many.
    for (int64_t j = 0; j < length; j += kLanesIn<V>) Write(out + j, copies, end - out - j);
  }
}

// Every kStride-th word of kStride vectors must be in a lane of its own. With an even stride, that
// takes reading each vector one word earlier than the one before.
template <int kStride>
constexpr int kLag = 1 - kStride % 2;

// The lane in which word `index` of the result is read.
template <int kStride>
constexpr int LaneOfPick(int index, int lanes) {
  return index * kStride % lanes + index * kStride / lanes * kLag<kStride>;
}

// Takes into the first vector the picks of the second, which is number kVector of the source.
template <int kStride, int kVector>
constexpr int WithPicksOf(int lane, int lanes) {
  for (int index = 0; index < lanes; ++index) {
    if (index * kStride / lanes == kVector && LaneOfPick<kStride>(index, lanes) == lane)
      return lanes + lane;
  }
  return lane;
}

// Where shuffles across a register are slow, each of its halves acts as a vector of its own.
#ifdef RUNNEL_SHUFFLES_BY_HALVES
template <auto kSource>
constexpr auto kInParts = InEachHalf<kSource>;

template <int kStride>
RUNNEL_INLINE BitsVec ReadForPicks(const uint32_t* first, int vector) {
  constexpr int64_t kHalf = kLanes / 2;
  const uint32_t* lower = first + vector * (kHalf - kLag<kStride>);
  return LoadHalves<BitsVec>(lower, lower + kHalf * kStride);
}
#else
template <auto kSource>
constexpr auto kInParts = kSource;

template <int kStride>
RUNNEL_INLINE BitsVec ReadForPicks(const uint32_t* first, int vector) {
  return Read<BitsVec>(first + vector * (kLanes - kLag<kStride>), kLanes);
}
#endif

template <int kStride>
RUNNEL_INLINE BitsVec Picks(const uint32_t* first) {
  const auto read = [&](int v) { return ReadForPicks<kStride>(first, v); };
  BitsVec picks = Shuffled<kInParts<WithPicksOf<kStride, 1>>>(read(0), read(1));
  if constexpr (kStride > 2) picks = Shuffled<kInParts<WithPicksOf<kStride, 2>>>(picks, read(2));
  if constexpr (kStride > 3) picks = Shuffled<kInParts<WithPicksOf<kStride, 3>>>(picks, read(3));
  return Shuffled<kInParts<LaneOfPick<kStride>>>(picks, picks);
}

template <int kStride>
void PickWords(const void* from, int64_t count, std::span<void* const> to) {
  const auto* in = static_cast<const uint32_t*>(from);
  const auto rows = static_cast<int>(to.size());
  uint32_t* out[kStride] = {};
  for (int j = 0; j < rows; ++j) out[j] = static_cast<uint32_t*>(to[j]);
  int64_t i = 0;
  // The vectors reach past the last word that they are read for, so another must follow.
  for (; i + kLanes < count; i += kLanes) {
    RUNNEL_UNROLL
    for (int j = 0; j < kStride; ++j) {
      if (j < rows) Write(out[j] + i, Picks<kStride>(in + i * kStride + j), kLanes);
    }
  }
  for (; i < count; ++i) {
    for (int j = 0; j < rows; ++j) {
      std::memcpy(out[j] + i, in + i * kStride + j, sizeof(uint32_t));
    }
  }
}

}  // namespace

template <>
constinit const MovementLoops kLoops<MovementLoops, kThisInstructionSet> = {
    .repeat = {Repeat<uint8_t>, Repeat<uint16_t>, Repeat<uint32_t>, Repeat<uint64_t>,
               Repeat<uint64_t, 2>},
    .pick_words = {PickWords<2>, PickWords<3>, PickWords<4>}};

}  // namespace runnel::simd
