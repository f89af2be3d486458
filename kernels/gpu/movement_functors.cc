// Strided copies, transposes, gathers and scatters.
#include "kernels/gpu/movement_functors.h"

#include <cstring>

#include "kernels/common/scalar/algebra.h"
#include "kernels/gpu/group.h"
#include "kernels/gpu/typed_access.h"

namespace runnel::gpu {
namespace {

using WidestWord = Pack<uint64_t, 2>;

template <typename Body>
void WithWord(int size, const Body& body) {
  switch (size) {
    case 1:
      return body.template operator()<uint8_t>();
    case 2:
      return body.template operator()<uint16_t>();
    case 4:
      return body.template operator()<uint32_t>();
    case 8:
      return body.template operator()<uint64_t>();
    default:
      return body.template operator()<WidestWord>();
  }
}

int64_t CountTurns(const CopyNest& nest) {
  int64_t turns = 1;
  for (int axis = 0; axis < nest.num_axes; ++axis) turns *= nest.axes[axis].size.value();
  return turns;
}

struct Offsets {
  int64_t from = 0;
  int64_t to = 0;
};

RN_DEVICE Offsets OffsetsOf(const CopyNest& nest, int64_t turn) {
  Offsets offsets;
  for (int i = 0; i < nest.num_axes; ++i) {
    const CopyAxis& axis = nest.axes[i];
    const int64_t coordinate = i + 1 < nest.num_axes ? axis.size.Peel(turn) : turn;
    offsets.from += coordinate * axis.from_stride;
    offsets.to += coordinate * axis.to_stride;
  }
  return offsets;
}

template <typename Word>
struct Copy {
  CopyNest nest;

  RN_DEVICE void operator()(int64_t turn) const {
    const Offsets at = OffsetsOf(nest, turn);
    *reinterpret_cast<Word*>(nest.to + at.to) = *reinterpret_cast<const Word*>(nest.from + at.from);
  }
};

template <typename Word>
struct Fill {
  CopyNest nest;
  Word value;

  RN_DEVICE void operator()(int64_t turn) const {
    *reinterpret_cast<Word*>(nest.to + OffsetsOf(nest, turn).to) = value;
  }
};

constexpr int kTileSide = 32;

template <typename Word>
struct Transpose {
  // With the extra word, the threads that read a column use different banks of the memory.
  struct Tile {
    Word words[kTileSide][kTileSide + 1];
  };

  CopyNest nest;
  CopyAxis read_axis;
  CopyAxis write_axis;
  Divisor read_tiles;
  Divisor write_tiles;

  RN_DEVICE void operator()(const auto& group, int64_t index) const {
    const int64_t first_read = read_tiles.Peel(index) * kTileSide;
    const int64_t first_write = write_tiles.Peel(index) * kTileSide;
    const int64_t reads_left = read_axis.size.value() - first_read;
    const int64_t writes_left = write_axis.size.value() - first_write;
    const Offsets at = OffsetsOf(nest, index);
    Tile& tile = group.template Shared<Tile>();
    group.template ForEachOf<kTileSide * kTileSide>([&](int i) {
      const int r = i % kTileSide;
      const int w = i / kTileSide;
      if (r >= reads_left || w >= writes_left) return;
      const char* line = nest.from + at.from + (first_write + w) * write_axis.from_stride;
      tile.words[w][r] = reinterpret_cast<const Word*>(line)[first_read + r];
    });
    group.Sync();
    group.template ForEachOf<kTileSide * kTileSide>([&](int i) {
      const int w = i % kTileSide;
      const int r = i / kTileSide;
      if (r >= reads_left || w >= writes_left) return;
      char* line = nest.to + at.to + (first_read + r) * read_axis.to_stride;
      reinterpret_cast<Word*>(line)[first_write + w] = tile.words[w][r];
    });
  }
};

struct CheckIndex : IndexCheckLaunch {
  RN_DEVICE void operator()(int64_t i) const {
    const int64_t index = indices[i];
    if (index < lowest || index >= limit) *error_word = 1;
  }
};

template <typename Word>
struct Gather : GatherLaunch {
  RN_DEVICE void operator()(int64_t i) const {
    int64_t matrix = i;
    const int64_t column = row_words.Peel(matrix);
    const int64_t pick = picks.Peel(matrix);
    const int64_t row = rows[matrices_per_batch.Quotient(matrix) * picks.value() + pick];
    Word word = {};
    if (InRange(row, matrix_rows)) {
      word =
          static_cast<const Word*>(from)[(matrix * matrix_rows + row) * row_words.value() + column];
    }
    static_cast<Word*>(to)[i] = word;
  }
};

template <typename Value>
RN_DEVICE Value Combine(Combiner combiner, Value old_value, Value update) {
  if (combiner == Combiner::kSub) return scalar::Sub()(old_value, update);
  if constexpr (std::is_floating_point_v<Value>) {
    if (combiner == Combiner::kDiv) return scalar::Div()(old_value, update);
  }
  WithAssociative<Value>(
      combiner, [&](auto combine, Value /*identity*/) { old_value = combine(old_value, update); });
  return old_value;
}

template <typename T>
RN_DEVICE void CombineAtomically(Combiner combiner, T* target, ValueOf<T> update) {
  const auto changed = [&](T old_value) {
    return Convert<T>(Combine(combiner, Convert<ValueOf<T>>(old_value), update));
  };
#ifdef __CUDACC__
  if constexpr (std::is_same_v<T, float>) {
    if (combiner == Combiner::kAdd || combiner == Combiner::kSub) {
      atomicAdd(target, combiner == Combiner::kAdd ? update : -update);
      return;
    }
  }
  // Bits are compared, so the loop ends even on a NaN.
  using Bits = std::conditional_t<sizeof(T) == 2, unsigned short,
                                  std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>>;
  Bits* const address = reinterpret_cast<Bits*>(target);
  Bits seen = *address;
  Bits expected;
  do {
    expected = seen;
    const auto wanted = std::bit_cast<Bits>(changed(std::bit_cast<T>(expected)));
    if (wanted == expected) return;  // As for most of the candidates for a maximum.
    seen = atomicCAS(address, expected, wanted);
  } while (seen != expected);
#else
  *target = changed(*target);
#endif
}

// The first launch names any one of a row's updates as its winner, and the second the last one.
template <bool kIsFirst>
struct ElectWinner : ScatterLaunch {
  RN_DEVICE void operator()(int64_t source_row) const {
    const int64_t row = rows[source_row];
    if (!InRange(row, target_rows)) return;
    if constexpr (kIsFirst) {
      winners[row] = source_row;
    } else {
      CombineAtomically(Combiner::kMax, winners + row, source_row);
    }
  }
};

// With kCombines, T is the elements' type. Otherwise it is a word of their size.
template <typename T, bool kCombines>
struct Scatter : ScatterLaunch {
  RN_DEVICE void operator()(int64_t i) const {
    int64_t source_row = i;
    const int64_t column = row_size.Peel(source_row);
    const int64_t row = rows[source_row];
    if (!InRange(row, target_rows)) return;
    T* to = static_cast<T*>(target.data) + row * row_size.value() + column;
    const T update = static_cast<const T*>(updates)[has_one_update ? 0 : i];
    if constexpr (kCombines) {
      const auto value = Convert<ValueOf<T>>(update);
      const bool compares = combiner == Combiner::kMin || combiner == Combiner::kMax;
      if (!compares || keeps_nan || value == value) CombineAtomically(combiner, to, value);
    } else if (winners == nullptr || winners[row] == source_row) {
      *to = update;
    }
  }
};

struct FoldTuple : TupleLaunch {
  RN_DEVICE void operator()(int64_t i) const {
    int64_t row = first_axis == 0 ? 0 : rows[i];
    for (int axis = 0; axis < num_axes && row >= 0; ++axis) {
      const int64_t coordinate = tuples[i * depth + first_axis + axis];
      row = InRange(coordinate, dims[axis]) ? row * dims[axis] + coordinate : -1;
    }
    rows[i] = row;
  }
};

template <typename Word>
struct OneHot : OneHotLaunch {
  RN_DEVICE void operator()(int64_t i) const {
    int64_t outer = i;
    const int64_t column = inner.Peel(outer);
    const int64_t position = depth.Peel(outer);
    const bool is_on = indices[outer * inner.value() + column] == position;
    static_cast<Word*>(to)[i] = *static_cast<const Word*>(is_on ? on_value : off_value);
  }
};

}  // namespace

void LaunchCopy(Device& device, const CopyNest& nest) {
  WithWord(nest.word_size,
           [&]<typename Word>() { Launch(device, CountTurns(nest), Copy<Word>{nest}); });
}

void LaunchFill(Device& device, const CopyNest& nest, const char (&pattern)[kMaxWordSize]) {
  WithWord(nest.word_size, [&]<typename Word>() {
    Fill<Word> fill = {nest, {}};
    std::memcpy(&fill.value, pattern, sizeof(Word));
    Launch(device, CountTurns(nest), fill);
  });
}

void LaunchTranspose(Device& device, const CopyNest& nest, const CopyAxis& read_axis,
                     const CopyAxis& write_axis) {
  const Divisor read_tiles(CeilDiv(read_axis.size.value(), kTileSide));
  const Divisor write_tiles(CeilDiv(write_axis.size.value(), kTileSide));
  WithWord(nest.word_size, [&]<typename Word>() {
    LaunchBlocks(device, CountTurns(nest) * read_tiles.value() * write_tiles.value(),
                 Transpose<Word>{nest, read_axis, write_axis, read_tiles, write_tiles});
  });
}

void LaunchIndexCheck(Device& device, const IndexCheckLaunch& launch) {
  Launch(device, launch.count, CheckIndex{launch});
}

void LaunchGather(Device& device, const GatherLaunch& launch) {
  WithWord(launch.word_size,
           [&]<typename Word>() { Launch(device, launch.num_words, Gather<Word>{launch}); });
}

void LaunchScatter(Device& device, const ScatterLaunch& launch) {
  if (launch.winners != nullptr) {
    const int64_t source_rows = launch.num_updates / launch.row_size.value();
    Launch(device, source_rows, ElectWinner<true>{launch});
    Launch(device, source_rows, ElectWinner<false>{launch});
  }
  if (launch.combiner == Combiner::kAssign) {
    WithWord(static_cast<int>(ElementSize(launch.target.type)), [&]<typename Word>() {
      Launch(device, launch.num_updates, Scatter<Word, false>{launch});
    });
  } else {
    WithNumberType(launch.target.type, [&]<typename T>() {
      Launch(device, launch.num_updates, Scatter<T, true>{launch});
    });
  }
}

void LaunchTuples(Device& device, const TupleLaunch& launch) {
  Launch(device, launch.count, FoldTuple{launch});
}

void LaunchOneHot(Device& device, const OneHotLaunch& launch) {
  WithWord(launch.word_size,
           [&]<typename Word>() { Launch(device, launch.num_words, OneHot<Word>{launch}); });
}

}  // namespace runnel::gpu
