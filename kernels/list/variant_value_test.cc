// Tests of values that hold each other.
#include "kernels/common/variant/variant_value.h"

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

// As the gradient of reading one item is.
Tensor ListWithOneItem(int64_t size, int64_t index) {
  auto list = std::make_shared<TensorList>(DType::kFloat, PartialShape());
  list->Resize(size);
  EXPECT_TRUE(list->Set(index, Tensor::Scalar(1.0F)).ok());
  return Tensor::OfHandle(DType::kVariant, std::move(list));
}

TEST(VariantValueTest, SumsOfListsStayInTheLongerOne) {
  constexpr int64_t kSize = 50;
  Tensor sum = ListWithOneItem(kSize, kSize - 1);
  sum = AddVariantsInPlace(std::move(sum), ListWithOneItem(kSize, kSize - 2)).value();
  const TensorList* list = ObjectIn<TensorList>(sum).value();
  for (int64_t i = kSize - 1; i >= 10; --i) {
    sum = AddVariantsInPlace(ListWithOneItem(kSize, i), std::move(sum)).value();
    ASSERT_EQ(ObjectIn<TensorList>(sum).value(), list);
  }
  EXPECT_EQ(list->Find(9), nullptr);
  EXPECT_EQ(list->Find(10)->scalar<float>(), 1);
  EXPECT_EQ(list->Find(kSize - 1)->scalar<float>(), 2);

  const Tensor other = AddVariantsInPlace(sum, ListWithOneItem(kSize, 9)).value();
  EXPECT_NE(ObjectIn<TensorList>(other).value()->Find(9), nullptr);
  EXPECT_EQ(list->Find(9), nullptr) << "a list that is still in use has changed";
}

TEST(TensorListTest, AFarItemCostsNothingAndSurvivesResizing) {
  constexpr int64_t kFar = int64_t{1} << 40;
  const Tensor handle = ListWithOneItem(kFar + 2, kFar);
  TensorList& list = *ObjectIn<TensorList>(handle).value();
  EXPECT_EQ(list.Find(kFar - 1), nullptr);
  EXPECT_FALSE(list.PopBack().has_value());
  EXPECT_EQ(list.PopBack().scalar<float>(), 1);
  EXPECT_FALSE(list.PopBack().has_value());
  list.Resize(2);
  EXPECT_TRUE(list.PushBack(Tensor::Scalar(5.0F)).ok());
  EXPECT_TRUE(list.Set(0, Tensor::Scalar(3.0F)).ok());
  EXPECT_EQ(list.Find(0)->scalar<float>(), 3);
  EXPECT_EQ(list.Find(1), nullptr);
  EXPECT_EQ(list.Find(2)->scalar<float>(), 5);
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
