// The loops behind accumulate.h.
#include "kernels/common/variant/accumulate.h"

#include <functional>

#include "kernels/common/device/device_routines.h"

namespace runnel {
namespace {

// Unsigned arithmetic serves signed integers too, and cannot overflow.
template <typename T>
struct Wrapping : std::type_identity<T> {};
template <std::signed_integral T>
struct Wrapping<T> : std::make_unsigned<T> {};

template <typename T, typename Operation>
void Combine(T* __restrict total, const T* __restrict term, int64_t count) {
  const auto combine = [&](int64_t i) {
    total[i] = static_cast<T>(Operation()(ComputeType<T>(total[i]), ComputeType<T>(term[i])));
  };
  constexpr int kBlock = 16;  // The compiler vectorizes loops of a fixed length.
  int64_t start = 0;
  for (; start + kBlock <= count; start += kBlock) {
    for (int i = 0; i < kBlock; ++i) combine(start + i);
  }
  for (; start < count; ++start) combine(start);
}

template <typename Operation>
Status CombineTensors(Tensor& total, const Tensor& term) {
  if (total.memory() != nullptr) {
    return gpu::Accumulate(std::is_same_v<Operation, std::plus<>> ? "AddV2" : "Sub", total, term);
  }
  return Dispatch<kNumberTypes>(total.dtype(), [&]<typename T>() {
    using Element = typename Wrapping<T>::type;
    Combine<Element, Operation>(total.data<Element>(), term.data<Element>(), total.num_elements());
  });
}

}  // namespace

Status AddTo(Tensor& total, const Tensor& term) { return CombineTensors<std::plus<>>(total, term); }

Status SubtractFrom(Tensor& total, const Tensor& term) {
  return CombineTensors<std::minus<>>(total, term);
}

}  // namespace runnel
