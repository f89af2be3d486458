// Tests of values that hold each other.
#include "kernels/list/variant_value.h"

#include <gtest/gtest.h>

#include <memory>

#include "core/op/variable.h"
#include "kernels/list/tensor_array.h"
#include "kernels/list/tensor_list.h"

namespace runnel {
namespace {

StatusOr<Tensor> ListOf(const Tensor& item) {
  auto list = std::make_shared<TensorList>(item.dtype(), PartialShape());
  RN_RETURN_IF_ERROR(list->PushBack(item));
  return Tensor::OfHandle(DType::kVariant, std::move(list));
}

TEST(VariantValueTest, AddsAtTheDeepestNestingAndRefusesMore) {
  Tensor nested = Tensor::Scalar(2.0F);
  for (int depth = 0; depth < VariantValue::kMaxNesting; ++depth) nested = ListOf(nested).value();
  EXPECT_EQ(ListOf(nested).status().code(), StatusCode::kInvalidArgument);

  Tensor sum = AddValues(nested, nested).value();
  while (sum.dtype() == DType::kVariant) sum = *ObjectIn<TensorList>(sum).value()->Find(0);
  EXPECT_EQ(sum.scalar<float>(), 4);
}

TEST(VariantValueTest, ALongChainOfHandlesIsDestroyedToItsEnd) {
  auto innermost = std::make_shared<Variable>("innermost");
  const std::weak_ptr<Variable> watcher = innermost;
  Tensor chain = Tensor::OfHandle(DType::kResource, std::move(innermost));
  for (int i = 0; i < 200'000; ++i) {
    auto link = std::make_shared<Variable>("link");
    link->Assign(chain);
    chain = Tensor::OfHandle(DType::kResource, std::move(link));
  }
  EXPECT_FALSE(watcher.expired());
  chain.Reset();
  EXPECT_TRUE(watcher.expired());
}

TEST(TensorArrayTest, ALongChainOfGradientsIsDestroyedToItsEnd) {
  auto first = std::make_shared<TensorArray>(TensorArray::Options{.type = DType::kFloat}, 0);
  Tensor last = Tensor::OfHandle(DType::kResource, first);
  for (int i = 0; i < 100'000; ++i)
    last = ObjectIn<TensorArray>(last).value()->Gradient("source", {}).value();
  const std::weak_ptr<Object> watcher = last.scalar<Handle>();
  last.Reset();
  EXPECT_FALSE(watcher.expired());
  first.reset();
  EXPECT_TRUE(watcher.expired());
}

}  // namespace
}  // namespace runnel
