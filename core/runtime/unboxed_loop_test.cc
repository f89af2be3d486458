// Fast-forwarding hand-made loops, which must stop where the executor can take over.
#include "core/runtime/unboxed_loop.h"

#include <gtest/gtest.h>

#include <atomic>
#include <vector>

#include "core/op/bind_kernel.h"
#include "core/op/cancellation.h"
#include "core/op/resource.h"

namespace runnel {
namespace {

enum Slot : uint32_t { kCounter, kLimit, kOne, kA, kB, kTemporary, kNextCounter, kNumSlots };

// while (counter < limit) { BODY; ++counter; }, where a test adds the body.
class UnboxedLoopTest : public testing::Test {
 protected:
  UnboxedLoopTest() {
    for (const Slot slot : {kCounter, kA}) slots_[slot] = Tensor::Scalar<int32_t>(0);
    for (const Slot slot : {kOne, kB}) slots_[slot] = Tensor::Scalar<int32_t>(1);
    slots_[kLimit] = Tensor::Scalar<int32_t>(10);
    AddKernel("Less", {kCounter, kLimit}, kTemporary);
    Add(Instruction::kJumpUnless, {kTemporary}, {});
  }

  Step& Add(Instruction instruction, const std::vector<Slot>& inputs,
            const std::vector<Slot>& outputs) {
    routine_.steps.push_back({.instruction = instruction,
                              .num_inputs = static_cast<int32_t>(inputs.size()),
                              .num_outputs = static_cast<int32_t>(outputs.size()),
                              .first_operand = static_cast<int32_t>(routine_.operands.size())});
    for (const Slot slot : inputs) routine_.operands.push_back({.slot = slot});
    for (const Slot slot : outputs) routine_.operands.push_back({.slot = slot});
    return routine_.steps.back();
  }

  void AddKernel(std::string_view op, const std::vector<Slot>& inputs, Slot output) {
    const AttrMap attrs = {{"T", DType::kInt32}, {"N", 2}};
    routine_.kernels.push_back(*BindKernel(**FindOp(op), {attrs, op, op, resources_}));
    Add(Instruction::kKernel, inputs, {output}).kernel = routine_.kernels.back().get();
  }

  void FastForward(const Cancellation* cancellation = nullptr) {
    AddKernel("AddV2", {kCounter, kOne}, kNextCounter);
    Add(Instruction::kCopy, {kNextCounter}, {kCounter});
    FastForwardLoop(routine_, Add(Instruction::kJumpBack, {}, {}), slots_, cancellation);
  }

  int32_t ValueOf(Slot slot) const { return slots_[slot].scalar<int32_t>(); }

  ResourceManager resources_;
  Routine routine_;
  Tensor slots_[kNumSlots];
};

TEST_F(UnboxedLoopTest, RunsUntilTheConditionFails) {
  const Tensor shared = slots_[kB];
  AddKernel("AddV2", {kA, kB}, kTemporary);
  Add(Instruction::kCopy, {kB, kTemporary}, {kA, kB});
  FastForward();
  EXPECT_EQ(ValueOf(kCounter), 10);
  EXPECT_EQ(ValueOf(kA), 55);
  EXPECT_EQ(ValueOf(kB), 89);
  EXPECT_EQ(shared.scalar<int32_t>(), 1);
  EXPECT_FALSE(slots_[kTemporary].has_value());
}

TEST_F(UnboxedLoopTest, StopsBeforeAnIterationThatFails) {
  slots_[kA] = Tensor::Scalar<int32_t>(4);
  AddKernel("Sub", {kA, kOne}, kTemporary);
  Add(Instruction::kCopy, {kTemporary}, {kA});
  AddKernel("FloorDiv", {kOne, kA}, kTemporary);
  FastForward();
  EXPECT_EQ(ValueOf(kCounter), 3);
  EXPECT_EQ(ValueOf(kA), 1);
}

TEST_F(UnboxedLoopTest, StopsWhenCancelled) {
  const std::atomic<bool> cancelled = true;
  const Cancellation cancellation(&cancelled, 0);
  FastForward(&cancellation);
  EXPECT_LT(ValueOf(kCounter), 10);
}

TEST_F(UnboxedLoopTest, SkipsWorkThatIsDoneOnce) {
  Add(Instruction::kJumpIfSet, {kB}, {}).target = 4;
  AddKernel("AddN", {kOne, kOne}, kB);
  FastForward();
  EXPECT_EQ(ValueOf(kCounter), 10);
  EXPECT_EQ(ValueOf(kB), 1);
}

TEST_F(UnboxedLoopTest, LeavesOtherKernelsToTheExecutor) {
  AddKernel("AddN", {kA, kB}, kTemporary);
  FastForward();
  EXPECT_EQ(ValueOf(kCounter), 0);
}

TEST_F(UnboxedLoopTest, LeavesChangingShapesToTheExecutor) {
  slots_[kB] = Tensor::Vector<int32_t>({1, 2});
  Add(Instruction::kCopy, {kB}, {kA});
  FastForward();
  EXPECT_EQ(ValueOf(kCounter), 0);
}

}  // namespace
}  // namespace runnel
