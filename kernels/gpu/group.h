// Runs a functor once for each index on a group of threads that work together, as on a row:
//
//   RN_DEVICE void operator()(const auto& group, int64_t row) const {
//     float* x = matrix + row * length;
//     const float sum = group.Reduce(length, 0.0F, [&](int64_t i) { return x[i]; }, Plus());
//     group.ForEach(length, [&](int64_t i) { x[i] /= sum; });
//   }
//
// All threads run the functor, and must make the same calls on the group. In every call, item i
// goes to the same thread. A group is a warp or a block under nvcc, and one thread on the host.
#pragma once

#include <cstring>

#include "kernels/gpu/launch.h"

namespace runnel::gpu {

// `Threads` says how many there are, and how they exchange one value each.
template <typename Threads>
struct Group {
  // True for one thread, which should write what the group has found.
  RN_DEVICE bool leads() const { return Threads::Rank() == 0; }

  // Shares out the calls body(i) for i in [0, count).
  template <typename Body>
  RN_DEVICE void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = Threads::Rank(); i < count; i += Threads::kSize) body(i);
  }

  // The same for a fixed multiple of kBlockThreads, unrolled.
  template <int kCount, typename Body>
  RN_DEVICE void ForEachOf(const Body& body) const {
    static_assert(kCount % Threads::kSize == 0);
    RN_UNROLL
    for (int start = 0; start < kCount; start += Threads::kSize) body(start + Threads::Rank());
  }

  // Gives every thread the combination of all load(i), in an order that is the same on each run.
  template <typename T, typename Load, typename Combine>
  RN_DEVICE T Reduce(int64_t count, T identity, const Load& load, const Combine& combine) const {
    T own[Threads::kPartials];
    for (T& partial : own) partial = identity;
    ForEach(count, [&](int64_t i) {
      T& partial = own[i % Threads::kPartials];
      partial = combine(partial, load(i));
    });
    for (int i = 1; i < Threads::kPartials; ++i) own[0] = combine(own[0], own[i]);
    return Threads::Total(own[0], combine);
  }

  // Calls store(i, before, with), which are `seed` combined with the items before i, and with i.
  template <typename T, typename Load, typename Combine, typename Store>
  RN_DEVICE void Scan(int64_t count, T identity, T seed, const Load& load, const Combine& combine,
                      const Store& store) const {
    for (int64_t start = 0; start < count; start += Threads::kSize) {
      const int64_t i = start + Threads::Rank();
      const T own = i < count ? load(i) : identity;
      T total = identity;
      const T before = Threads::Prefix(own, seed, combine, total);
      if (i < count) store(i, before, combine(before, own));
      seed = combine(seed, total);
    }
  }

  // Waits for the group's other threads, and makes their writes visible.
  RN_DEVICE void Sync() const { Threads::Sync(); }

  // Uninitialized fast memory that a block shares. Only under LaunchBlocks.
  template <typename T>
  RN_DEVICE T& Shared() const {
    return Threads::template Shared<T>();
  }
};

#ifdef __CUDACC__

struct WarpThreads {
  static constexpr int kSize = 32;
  static constexpr int kPartials = 1;
  static __device__ int Rank() { return static_cast<int>(threadIdx.x) % kSize; }
  static __device__ void Sync() { __syncwarp(); }

  // The `own` of the thread with this rank, modulo kSize.
  template <typename T>
  static __device__ T From(int rank, T own) {
    uint32_t words[sizeof(T) / sizeof(uint32_t)];
    std::memcpy(words, &own, sizeof own);
    RN_UNROLL
    for (uint32_t& word : words) word = __shfl_sync(0xffffffffU, word, rank & (kSize - 1));
    std::memcpy(&own, words, sizeof own);
    return own;
  }

  template <typename T, typename Combine>
  static __device__ T Total(T own, Combine combine) {
    RN_UNROLL
    for (int gap = kSize / 2; gap > 0; gap /= 2) own = combine(own, From(Rank() + gap, own));
    return From(0, own);
  }

  // Combines the values of the threads up to this one.
  template <typename T, typename Combine>
  static __device__ T Running(T own, Combine combine) {
    RN_UNROLL
    for (int gap = 1; gap < kSize; gap *= 2) {
      const T earlier = From(Rank() - gap, own);
      if (Rank() >= gap) own = combine(earlier, own);
    }
    return own;
  }

  // `seed` combined with the values of the threads before this one, given Running of each.
  template <typename T, typename Combine>
  static __device__ T Before(T running, T seed, Combine combine) {
    const T earlier = From(Rank() - 1, running);
    return Rank() == 0 ? seed : combine(seed, earlier);
  }

  template <typename T, typename Combine>
  static __device__ T Prefix(T own, T seed, Combine combine, T& total) {
    const T running = Running(own, combine);
    total = From(kSize - 1, running);
    return Before(running, seed, combine);
  }
};

struct BlockThreads {
  static constexpr int kSize = kBlockThreads;
  static constexpr int kWarps = kSize / WarpThreads::kSize;
  static constexpr int kPartials = 1;
  static __device__ int Rank() { return static_cast<int>(threadIdx.x); }
  static __device__ void Sync() { __syncthreads(); }

  template <typename T>
  static __device__ T& Shared() {
    __shared__ T value;
    return value;
  }

  // Combines the values that the last thread of each warp gives. `seed` takes in those of the warps
  // before this one.
  template <typename T, typename Combine>
  static __device__ T AcrossWarps(T of_warp, Combine combine, T& seed) {
    __shared__ T values[kWarps];
    const int warp = Rank() / WarpThreads::kSize;
    if (WarpThreads::Rank() == WarpThreads::kSize - 1) values[warp] = of_warp;
    Sync();
    T total = values[0];
    RN_UNROLL
    for (int i = 1; i < kWarps; ++i) {
      if (i == warp) seed = combine(seed, total);
      total = combine(total, values[i]);
    }
    Sync();
    return total;
  }

  template <typename T, typename Combine>
  static __device__ T Total(T own, Combine combine) {
    T unused = own;
    return AcrossWarps(WarpThreads::Total(own, combine), combine, unused);
  }

  template <typename T, typename Combine>
  static __device__ T Prefix(T own, T seed, Combine combine, T& total) {
    const T running = WarpThreads::Running(own, combine);
    total = AcrossWarps(running, combine, seed);
    return WarpThreads::Before(running, seed, combine);
  }
};

template <typename Threads, typename F>
__global__ void __launch_bounds__(kBlockThreads)
    GroupKernel(int64_t count, const __grid_constant__ F functor) {
  constexpr int kPerBlock = kBlockThreads / Threads::kSize;
  const int64_t first = int64_t{blockIdx.x} * kPerBlock + threadIdx.x / Threads::kSize;
#pragma unroll 1
  for (int64_t i = first; i < count; i += int64_t{gridDim.x} * kPerBlock) {
    functor(Group<Threads>(), i);
    Threads::Sync();
  }
}

template <typename Threads, typename F>
void LaunchOn(Device& device, int64_t count, const F& functor) {
  if (count <= 0) return;
  const int64_t blocks = CeilDiv(count, kBlockThreads / Threads::kSize);
  StartKernel<F>(device, GroupKernel<Threads, F>, blocks, count, functor);
}

#else

struct OneThread {
  static constexpr int kSize = 1;
  // It keeps as many partial results as a warp does, and so rounds and breaks ties much like one.
  static constexpr int kPartials = 32;
  static int Rank() { return 0; }
  static void Sync() {}

  template <typename T>
  static T& Shared() {
    thread_local T value;
    return value;
  }

  template <typename T, typename Combine>
  static T Total(T own, const Combine& /*combine*/) {
    return own;
  }

  template <typename T, typename Combine>
  static T Prefix(T own, T seed, const Combine& /*combine*/, T& total) {
    total = own;
    return seed;
  }
};

using WarpThreads = OneThread;
using BlockThreads = OneThread;

template <typename Threads, typename F>
void LaunchOn(Device& device, int64_t count, const F& functor) {
  const auto call = [functor](int64_t i) { functor(Group<Threads>(), i); };
  Launch(device, count, call);
}

#endif

// Has functor(group, i) called for each i in [0, count), by a block of kBlockThreads threads.
template <Functor F>
void LaunchBlocks(Device& device, int64_t count, const F& functor) {
  LaunchOn<BlockThreads>(device, count, functor);
}

// The same, by a warp or a block: whichever suits `count` rows of `length` items.
template <Functor F>
void LaunchRows(Device& device, int64_t count, int64_t length, const F& functor) {
  constexpr int64_t kRowsThatFillDevice = 2048;
  if (length <= (count < kRowsThatFillDevice ? 256 : 1024)) {
    LaunchOn<WarpThreads>(device, count, functor);
  } else {
    LaunchOn<BlockThreads>(device, count, functor);
  }
}

}  // namespace runnel::gpu
