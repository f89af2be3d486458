// Stacks, on which TensorFlow 1's loops save values for their gradients.
#include <memory>
#include <mutex>
#include <vector>

#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/resource/handle_op.h"
#include "kernels/list/tensor_list.h"

namespace runnel {
namespace {

class Stack final : public Destructible {
 public:
  static constexpr std::string_view kKind = "stack";

  // A negative `max_size` sets no limit.
  Stack(DType type, int64_t max_size) : type_(type), max_size_(max_size) {}
  std::string_view kind() const override { return kKind; }
  void DropHandles() override { Close(); }

  Status Push(const Tensor& item) {
    const std::scoped_lock lock(mutex_);
    RN_RETURN_IF_ERROR(CheckUsable(item.dtype()));
    RN_REQUIRE(std::ssize(items_) != max_size_, "the stack is full, with ", max_size_, " items");
    items_.push_back(item.Kept());
    return OkStatus();
  }

  StatusOr<Tensor> Pop(DType type) {
    const std::scoped_lock lock(mutex_);
    RN_RETURN_IF_ERROR(CheckUsable(type));
    RN_REQUIRE(!items_.empty(), "cannot pop from an empty stack");
    Tensor item = std::move(items_.back());
    items_.pop_back();
    return item;
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    items_.clear();
    closed_ = true;
  }

 private:
  void FreeContents() override { Close(); }

  Status CheckUsable(DType type) const {
    RN_REQUIRE(!closed_, "the stack has been closed");
    RN_REQUIRE(type == type_, "the stack holds ", type_, ", not ", type);
    return OkStatus();
  }

  const DType type_;
  const int64_t max_size_;
  std::mutex mutex_;
  std::vector<Tensor> items_;
  bool closed_ = false;
};

Status Create(KernelContext& context) {
  int64_t max_size = -1;
  if (context.num_inputs() > 0) {
    RN_ASSIGN_OR_RETURN(max_size, ScalarInput(context, 0, "max_size"));
  }
  auto stack = std::make_shared<Stack>(context.attrs()["elem_type"].AsType(), max_size);
  context.set_output(0, Tensor::OfHandle(DType::kResource, std::move(stack)));
  return OkStatus();
}

Status PushShape(ShapeContext& context) {
  context.set_output(0, context.input(1));
  return OkStatus();
}

Status Push(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Stack * stack, ObjectIn<Stack>(context.input(0)));
  context.set_output(0, context.input(1));
  return stack->Push(context.input(1));
}

Status Pop(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Stack * stack, ObjectIn<Stack>(context.input(0)));
  RN_ASSIGN_OR_RETURN(const Tensor item, stack->Pop(context.output_type(0)));
  context.set_output(0, item.MovedTo(context.output_memory(0)));
  return OkStatus();
}

Status Close(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Stack * stack, ObjectIn<Stack>(context.input(0)));
  stack->Close();
  return OkStatus();
}

void PushGradient(GradientContext& context) { context.Set(1, context.gradient()); }

constexpr OpEntry CreateWith(std::string_view handle) {
  return {.outputs = handle,
          .attrs = "elem_type: type; stack_name: string = ''",
          .shape = OldHandleShape,
          .kernel = KernelFrom<Create>};
}

constexpr OpEntry kPush = {.outputs = "output: T",
                           .attrs = "T: type; swap_memory: bool = false",
                           .shape = PushShape,
                           .kernel = KernelFrom<Push>,
                           .gradient = PushGradient};
constexpr OpEntry kPop = {
    .outputs = "elem: elem_type", .attrs = "elem_type: type", .kernel = KernelFrom<Pop>};
constexpr OpEntry kClose = {.kernel = KernelFrom<Close>};

constexpr OpEntry kOps[] = {
    OpaqueHandleOp("Stack", "", CreateWith("handle: Ref(string)")),
    OpaqueHandleOp("StackPush", "handle: Ref(string); elem: T", kPush),
    OpaqueHandleOp("StackPop", "handle: Ref(string)", kPop),
    OpaqueHandleOp("StackClose", "handle: Ref(string)", kClose),
    OpaqueHandleOp("StackV2", "max_size: int32", CreateWith("handle: resource")),
    OpaqueHandleOp("StackPushV2", "handle: resource; elem: T", kPush),
    OpaqueHandleOp("StackPopV2", "handle: resource", kPop),
    OpaqueHandleOp("StackCloseV2", "handle: resource", kClose),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
