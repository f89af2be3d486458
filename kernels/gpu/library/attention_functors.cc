// Attention in one pass, so that the scores never reach the device's main memory. A block takes
// some queries through all keys, a tile at a time, and keeps a running softmax for each query,
// after Milakov and Gimelshein, "Online normalizer calculation for softmax".
#include <cmath>
#include <limits>

#include "kernels/gpu/divisor.h"
#include "kernels/gpu/elements.h"
#include "kernels/gpu/group.h"
#include "kernels/gpu/library/direct.h"
#include "kernels/math/scalar/combiners.h"

namespace runnel::gpu::direct {
namespace {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

// One place in the batch.
template <typename T>
struct Head {
  RN_DEVICE T* RowOf(const HeadMatrices& matrices, int64_t row) const {
    return static_cast<T*>(matrices.data) + outer * matrices.batch_strides[0] +
           inner * matrices.batch_strides[1] + row * matrices.row_stride;
  }

  RN_DEVICE bool has_bias() const { return problem.bias.data != nullptr; }

  // What the softmax sees, given the product of a query and a key. The sum with the bias is rounded
  // as the separate ops round it, because masks rely on a huge bias to swallow the product.
  RN_DEVICE float Score(float product, T bias) const {
    const float scaled = product * problem.scale;
    return has_bias() ? Convert<float>(Convert<T>(scaled + Convert<float>(bias))) : scaled;
  }

  const AttentionProblem& problem;
  int64_t outer;
  int64_t inner;
};

// The softmax of one query's scores so far.
struct RunningSoftmax {
  // Takes note of a score, and returns the factor that corrects all earlier shares for it.
  RN_DEVICE float Raise(float score) {
    const float before = greatest;
    if (score > greatest) greatest = score;
    const float correction = Share(before);
    sum *= correction;
    return correction;
  }

  // It still has to be added to `sum`, and in the end divided by that.
  RN_DEVICE float Share(float score) const {
    return std::exp(score - (greatest == kMinusInfinity ? 0 : greatest));
  }

  float greatest = kMinusInfinity;
  float sum = 0;
};

#ifdef __CUDACC__

constexpr int kTileKeys = 32;
constexpr int kWarpQueries = 16;
using Quad = Pack<float, AttentionProblem::kDepthStep>;

// In shared memory. The gap after each row spreads a column over the memory's banks.
template <int kLength>
struct alignas(Quad) Line {
  __device__ Quad& QuadAt(int i) { return *reinterpret_cast<Quad*>(floats + i); }

  float floats[kLength + AttentionProblem::kDepthStep];
};

// A warp's sums are 16 rows of blocks of 8 columns, shared out as tensor cores share them: a thread
// has two neighbouring columns of each block, in two rows.
__device__ int RowOfSum(int i) { return WarpThreads::Rank() / 4 + 8 * (i / 2); }
__device__ int ColumnOfSum(int block, int i) {
  return 8 * block + WarpThreads::Rank() % 4 * 2 + i % 2;
}

// sums += left * transpose(right), by one warp.
template <int kBlocks, int kLength>
__device__ void AddFloatProduct(float (&sums)[kBlocks][4], Line<kLength>* left,
                                Line<kLength>* right) {
  RN_UNROLL_FOR_LOADS
  for (int step = 0; step < kLength; step += AttentionProblem::kDepthStep) {
    const Quad a[] = {left[RowOfSum(0)].QuadAt(step), left[RowOfSum(2)].QuadAt(step)};
    RN_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      const Quad b[] = {right[ColumnOfSum(block, 0)].QuadAt(step),
                        right[ColumnOfSum(block, 1)].QuadAt(step)};
      RN_UNROLL
      for (int i = 0; i < 4; ++i) {
        RN_UNROLL
        for (int k = 0; k < 4; ++k) sums[block][i] += a[i / 2].lanes[k] * b[i % 2].lanes[k];
      }
    }
  }
}

// The same, but on tensor cores if it may be and the GPU has them.
template <bool kInTf32, int kBlocks, int kLength>
__device__ void AddProduct(float (&sums)[kBlocks][4], Line<kLength>* left, Line<kLength>* right) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (!kInTf32) {
    AddFloatProduct(sums, left, right);
  } else {
    const int row = RowOfSum(0);
    RN_UNROLL
    for (int step = 0; step < kLength; step += 8) {
      const auto bits = [k = step + WarpThreads::Rank() % 4](const Line<kLength>& line, int later) {
        return __float_as_uint(line.floats[k + later]);
      };
      const uint32_t a[] = {bits(left[row], 0), bits(left[row + 8], 0), bits(left[row], 4),
                            bits(left[row + 8], 4)};
      RN_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        float (&own)[4] = sums[block];
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(own[0]), "+f"(own[1]), "+f"(own[2]), "+f"(own[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(bits(right[8 * block + row], 0)),
              "r"(bits(right[8 * block + row], 4)));
      }
    }
  }
#else
  AddFloatProduct(sums, left, right);
#endif
}

// Rounds to the nearest TF32, where tensor cores would only cut the last 13 bits off.
template <bool kInTf32>
__device__ float AsOperand(float x) {
  constexpr uint32_t kLastPlace = 1 << 13;
  if (!kInTf32 || !std::isfinite(x)) return x;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(x) + kLastPlace / 2) & -kLastPlace);
}

// Takes kTileKeys rows from the main memory to shared memory by way of the block's registers, where
// they can wait while other work goes on. What lies outside the matrix is zeros.
template <typename T, int kDepth, int kThreads, bool kInTf32>
class TileCopy {
 public:
  // No load depends on a branch, so that all are in flight together.
  __device__ void Fetch(const Head<T>& head, const HeadMatrices& from, int64_t first, int64_t rows,
                        int depth) {
    rows_left_ = rows - first < kTileKeys ? static_cast<int>(rows - first) : kTileKeys;
    depth_ = depth;
    const T* start = head.RowOf(from, 0);
    RN_UNROLL
    for (int i = 0; i < kQuads; ++i) {
      const int64_t offset = Exists(i) ? (first + RowOf(i)) * from.row_stride + ColumnOf(i) : 0;
      quads_[i] = *reinterpret_cast<const Pack<T, 4>*>(start + offset);
    }
  }

  __device__ void Put(Line<kDepth>* rows) const {
    RN_UNROLL
    for (int i = 0; i < kQuads; ++i) {
      rows[RowOf(i)].QuadAt(ColumnOf(i)) = {{At(i, 0), At(i, 1), At(i, 2), At(i, 3)}};
    }
  }

  __device__ void PutTransposed(Line<kTileKeys>* columns) const {
    RN_UNROLL
    for (int i = 0; i < kQuads; ++i) {
      RN_UNROLL
      for (int k = 0; k < 4; ++k) columns[ColumnOf(i) + k].floats[RowOf(i)] = At(i, k);
    }
  }

 private:
  static constexpr int kQuads = kTileKeys * kDepth / 4 / kThreads;

  // A warp takes two neighbouring quads from each of 16 rows, which suits both ways of putting.
  static __device__ unsigned ItemOf(int i) { return i * kThreads + threadIdx.x; }
  static __device__ int RowOf(int i) { return ItemOf(i) % 16 + ItemOf(i) / (4 * kDepth) * 16; }
  static __device__ int ColumnOf(int i) { return ItemOf(i) / 16 % (kDepth / 4) * 4; }

  __device__ bool Exists(int i) const { return RowOf(i) < rows_left_ && ColumnOf(i) < depth_; }

  __device__ float At(int i, int lane) const {
    constexpr bool kRounds = kInTf32 && std::is_same_v<T, float>;
    return Exists(i) ? AsOperand<kRounds>(Convert<float>(quads_[i].lanes[lane])) : 0;
  }

  Pack<T, 4> quads_[kQuads];
  int rows_left_;
  int depth_;
};

// kDepth is at least the depth of the keys, and that of the values.
template <typename T, int kDepth, bool kInTf32>
struct AttendByTiles {
  static constexpr int kQueries = kDepth > 64 ? 32 : 64;  // As many as shared memory holds.
  static constexpr int kThreads = kQueries / kWarpQueries * WarpThreads::kSize;

  struct Memory {
    Line<kDepth> queries[kQueries];
    Line<kTileKeys> shares[kQueries];
    union {
      Line<kDepth> keys[kTileKeys];
      Line<kTileKeys> values[kDepth];  // Transposed.
    };
  };

  AttentionProblem problem;
  Divisor query_tiles;
  Divisor inner_batch;

  // The four threads that share a row combine their values.
  static __device__ float AlongRow(float own, auto combine) {
    own = combine(own, WarpThreads::From(WarpThreads::Rank() ^ 1, own));
    return combine(own, WarpThreads::From(WarpThreads::Rank() ^ 2, own));
  }

  // Beyond the last query or key, the last one's bias stands in.
  __device__ void FetchBiases(const Head<T>& head, int64_t first_query, int64_t first_key,
                              T (&biases)[kTileKeys / 2]) const {
    const auto row = [&](int i) {
      return head.RowOf(problem.bias, std::min(first_query + RowOfSum(i), problem.queries - 1));
    };
    const T* rows[] = {row(0), row(2)};
    RN_UNROLL
    for (int n = 0; n < kTileKeys / 2; ++n) {
      const int64_t key = std::min(first_key + ColumnOfSum(n / 4, n % 4), problem.keys - 1);
      biases[n] = rows[n % 4 / 2][problem.bias.column_stride != 0 ? key : 0];
    }
  }

  // Turns a warp's products into shares, and corrects the sums that earlier shares have made.
  __device__ void Weigh(const Head<T>& head, int64_t first_key, const T (&biases)[kTileKeys / 2],
                        float (&scores)[kTileKeys / 8][4], RunningSoftmax (&softmax)[2],
                        float (&mixed)[kDepth / 8][4], Line<kTileKeys>* shares) const {
    const auto keys_left = static_cast<int>(std::min(problem.keys - first_key, int64_t{kTileKeys}));
    float greatest[] = {kMinusInfinity, kMinusInfinity};
    RN_UNROLL
    for (int n = 0; n < kTileKeys / 2; ++n) {
      float& score = scores[n / 4][n % 4];
      const bool exists = ColumnOfSum(n / 4, n % 4) < keys_left;
      score = exists ? head.Score(score, biases[n]) : kMinusInfinity;
      greatest[n % 4 / 2] = std::fmax(greatest[n % 4 / 2], score);
    }
    const auto larger = [](float a, float b) { return std::fmax(a, b); };
    const float corrections[] = {softmax[0].Raise(AlongRow(greatest[0], larger)),
                                 softmax[1].Raise(AlongRow(greatest[1], larger))};
    RN_UNROLL
    for (int n = 0; n < kDepth / 2; ++n) mixed[n / 4][n % 4] *= corrections[n % 4 / 2];
    RN_UNROLL
    for (int n = 0; n < kTileKeys / 2; ++n) {
      const float share = softmax[n % 4 / 2].Share(scores[n / 4][n % 4]);
      softmax[n % 4 / 2].sum += share;
      shares[RowOfSum(n % 4)].floats[ColumnOfSum(n / 4, n % 4)] = AsOperand<kInTf32>(share);
    }
  }

  __device__ void operator()(int64_t index) const {
    Memory& memory = BlockThreads::Shared<Memory>();
    const int64_t first_of_block = query_tiles.Peel(index) * kQueries;
    const int64_t inner = inner_batch.Peel(index);
    const Head<T> head = {problem, index, inner};
    const int own_rows = BlockThreads::Rank() / WarpThreads::kSize * kWarpQueries;
    const int64_t first_query = first_of_block + own_rows;

    TileCopy<T, kDepth, kThreads, kInTf32> tile;
    for (int row = 0; row < kQueries; row += kTileKeys) {
      tile.Fetch(head, problem.query, first_of_block + row, problem.queries, problem.key_depth);
      tile.Put(memory.queries + row);
    }
    tile.Fetch(head, problem.key, 0, problem.keys, problem.key_depth);
    RunningSoftmax softmax[2];
    float mixed[kDepth / 8][4] = {};
    for (int64_t first_key = 0; first_key < problem.keys; first_key += kTileKeys) {
      tile.Put(memory.keys);
      tile.Fetch(head, problem.value, first_key, problem.keys, problem.value_depth);
      T biases[kTileKeys / 2] = {};
      if (head.has_bias()) FetchBiases(head, first_query, first_key, biases);
      __syncthreads();
      float scores[kTileKeys / 8][4] = {};
      AddProduct<kInTf32>(scores, memory.queries + own_rows, memory.keys);
      Weigh(head, first_key, biases, scores, softmax, mixed, memory.shares + own_rows);
      __syncthreads();
      tile.PutTransposed(memory.values);
      tile.Fetch(head, problem.key, first_key + kTileKeys, problem.keys, problem.key_depth);
      __syncthreads();
      AddProduct<kInTf32>(mixed, memory.shares + own_rows, memory.values);
      __syncthreads();
    }

    RN_UNROLL
    for (int half = 0; half < 2; ++half) {
      const float inverse = 1 / AlongRow(softmax[half].sum, scalar::Plus());
      const int64_t query = first_query + RowOfSum(2 * half);
      if (query >= problem.queries) continue;
      T* row = head.RowOf(problem.output, query);
      RN_UNROLL
      for (int block = 0; block < kDepth / 8; ++block) {
        const int column = ColumnOfSum(block, 0);
        if (column >= problem.value_depth) continue;
        StoreFloats<T, 2>(row + column, 0,
                          [&](int i) { return mixed[block][2 * half + i] * inverse; });
      }
    }
  }
};

template <typename F>
__global__ void __launch_bounds__(F::kThreads)
    AttentionKernel(int64_t count, const __grid_constant__ F functor) {
#pragma unroll 1
  for (int64_t i = blockIdx.x; i < count; i += gridDim.x) functor(i);
}

template <typename F>
void Start(Device& device, const AttentionProblem& problem) {
  const Divisor query_tiles(CeilDiv(problem.queries, F::kQueries));
  const int64_t count = problem.batch[0] * problem.batch[1] * query_tiles.value();
  StartKernel<F>(device, AttentionKernel<F>, count, count,
                 {problem, query_tiles, Divisor(problem.batch[1])}, F::kThreads);
}

template <typename T, int kDepth>
void AttendAtDepth(Device& device, const AttentionProblem& problem) {
  // TF32 holds every half and every bfloat16 exactly.
  if constexpr (std::is_same_v<T, float>) {
    if (!problem.allows_tf32) return Start<AttendByTiles<T, kDepth, false>>(device, problem);
  }
  Start<AttendByTiles<T, kDepth, true>>(device, problem);
}

template <typename T>
void Attend(Device& device, const AttentionProblem& problem) {
  const int depth = std::max(problem.key_depth, problem.value_depth);
  if (depth <= 32) return AttendAtDepth<T, 32>(device, problem);
  if (depth <= 64) return AttendAtDepth<T, 64>(device, problem);
  AttendAtDepth<T, AttentionProblem::kMaxDepth>(device, problem);
}

#else

// The simulated device has no warps, so each call takes one query through the keys.
template <typename T>
struct AttendByQuery {
  AttentionProblem problem;

  void operator()(int64_t index) const {
    const int64_t query = Divisor(problem.queries).Peel(index);
    const Head<T> head = {problem, index / problem.batch[1], index % problem.batch[1]};
    const auto at = [&](const HeadMatrices& matrices, int64_t row, int64_t column) {
      return head.RowOf(matrices, row)[column * matrices.column_stride];
    };
    RunningSoftmax softmax;
    float mixed[AttentionProblem::kMaxDepth] = {};
    for (int64_t key = 0; key < problem.keys; ++key) {
      float product = 0;
      for (int i = 0; i < problem.key_depth; ++i) {
        product += at(problem.query, query, i) * at(problem.key, key, i);
      }
      const float score = head.Score(product, head.has_bias() ? at(problem.bias, query, key) : T{});
      const float correction = softmax.Raise(score);
      const float share = softmax.Share(score);
      softmax.sum += share;
      for (int i = 0; i < problem.value_depth; ++i) {
        mixed[i] = mixed[i] * correction + share * at(problem.value, key, i);
      }
    }
    T* row = head.RowOf(problem.output, query);
    for (int i = 0; i < problem.value_depth; ++i) row[i] = Convert<T>(mixed[i] / softmax.sum);
  }
};

template <typename T>
void Attend(Device& device, const AttentionProblem& problem) {
  Launch(device, problem.batch[0] * problem.batch[1] * problem.queries, AttendByQuery<T>{problem});
}

#endif

}  // namespace

void Solve(Device& device, const AttentionProblem& problem) {
  WithFloatType(problem.type, [&]<typename T>() { Attend<T>(device, problem); });
}

}  // namespace runnel::gpu::direct
