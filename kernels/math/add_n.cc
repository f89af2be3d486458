// The sum of many tensors of one shape.
#include <algorithm>
#include <span>
#include <vector>

#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/elementwise.h"
#include "kernels/common/variant/variant_value.h"
#include "kernels/simd/element/merged_loops.h"

namespace runnel::math {
namespace {

Status AddNShape(ShapeContext& context) {
  if (context.input_type(0) == DType::kVariant) {
    context.set_output_handle(0, CommonHandleData(context, 0));
  }
  return SharedShape(context);
}

Status AddVariants(KernelContext& context) {
  Tensor sum = context.TakeInput(0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    RN_ASSIGN_OR_RETURN(sum, AddVariantsInPlace(std::move(sum), context.TakeInput(i)));
  }
  context.set_output(0, std::move(sum));
  return OkStatus();
}

void AddTerms(std::span<const void* const> terms, int64_t begin, int64_t end, Tensor& sum) {
  // The processor fetches ahead in only so many arrays at once.
  constexpr size_t kMaxTermsAtOnce = 12;
  if (kFloatAndDouble.contains(sum.dtype()) && terms.size() <= kMaxTermsAtOnce) {
    const auto& loops = simd::Loops<simd::MergedLoops>();
    return (sum.dtype() == DType::kFloat ? loops.sum_floats : loops.sum_doubles)(
        terms.data(), static_cast<int>(terms.size()), begin, end, sum.bytes());
  }
  constexpr int64_t kBlock = 512;  // The partial sums stay in the L1 cache.
  const ElementLoop add = PlusFor(sum.dtype()).loop;
  for (; begin < end; begin += kBlock) {
    const size_t offset = begin * ElementSize(sum.dtype());
    const auto term = [&](size_t i) { return static_cast<const char*>(terms[i]) + offset; };
    char* out = sum.bytes() + offset;
    for (size_t i = 1; i < terms.size(); ++i) {
      add(i == 1 ? term(0) : out, term(i), nullptr, out, std::min(kBlock, end - begin));
    }
  }
}

Status AddN(KernelContext& context) {
  const Tensor& first = context.input(0);
  const int num_terms = context.num_inputs();
  for (int i = 1; i < num_terms; ++i) {
    RN_REQUIRE(context.input(i).shape() == first.shape(), "input ", i, " has the shape ",
               context.input(i).shape(), ", but input 0 has ", first.shape());
  }
  if (num_terms == 1) {
    context.set_output(0, context.TakeInput(0));
    return OkStatus();
  }
  if (first.dtype() == DType::kVariant) return AddVariants(context);

  // A donor that is also a later term would be overwritten before it is read.
  const auto recurs = [&](int donor) {
    for (int i = 2; i < num_terms; ++i) {
      if (context.input(i).bytes() == context.input(donor).bytes()) return true;
    }
    return false;
  };
  Tensor& sum = recurs(0) ? context.Allocate(0, first.shape())
                          : context.AllocateOrReuse(0, first.shape(), {0});
  std::vector<const void*> terms(num_terms);
  for (int i = 0; i < num_terms; ++i) terms[i] = context.input(i).bytes();
  context.threads().ParallelFor(
      sum.num_elements(), 0.25 * num_terms,
      [&](int64_t begin, int64_t end) { AddTerms(terms, begin, end, sum); });
  return OkStatus();
}

void AddNGradient(GradientContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) context.Set(i, context.gradient());
}

constexpr OpEntry kOps[] = {
    {.name = "AddN",
     .inputs = "inputs: N * T",
     .outputs = "sum: T",
     .attrs = "N: int >= 1; T: {numbertype, variant}",
     .traits = kCommutative | kAggregate | kHalfThroughFloat,
     .dtypes = kArithmeticTypes | DTypeSet{DType::kVariant},
     .shape = AddNShape,
     .kernel = KernelFrom<AddN>,
     .gradient = AddNGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
