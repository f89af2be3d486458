// Kernels that change variables, and that add and zero tensor lists.
#include <algorithm>

#include "c/plugins/tests/support.h"

namespace runnel::client {
namespace {

std::span<float> Elements(TF_Tensor* tensor) {
  return {DataOf(tensor), static_cast<size_t>(TF_TensorElementCount(tensor))};
}

void Copy(TF_OpKernelContext* /*context*/, TF_Tensor* from, TF_Tensor* to) {
  std::ranges::copy(Elements(Tensor(from)), DataOf(Tensor(to)));
}

// Calls body(status), and makes that the kernel's outcome.
template <typename Body>
void Report(TF_OpKernelContext* context, const Body& body) {
  const Status status;
  body(status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
}

class Variables : public ::testing::Test {
 protected:
  TF_Code Run(TF_Output target) {
    session_.Run({}, {}, {target.oper});
    return TF_GetCode(session_.status);
  }

  GraphWithFunctions graph_;
  Session session_{graph_};
  TF_Output variable_ = graph_.FloatVariable("v");
  // Work that the compiler hoists, and so has to learn of every write.
  TF_Output square_ = graph_.Op("Square", {graph_.ReadFloat(variable_)});
};

TEST_F(Variables, AreAssignedAndUpdated) {
  DefineOp("Store", {"v: resource", "x: float"}, {},
           [](void* /*state*/, TF_OpKernelContext* context) {
             const Buffer handle;
             TF_GetSerializedResourceHandleProto(context, 0, handle, Status());
             EXPECT_THAT(handle.bytes(), HasSubstr("CPU:0"));
             Report(context, [&](TF_Status* status) {
               TF_AssignVariable(context, 0, 1, /*validate_shape=*/true, Copy, status);
             });
           });
  DefineOp("Scale", {"v: resource", "x: float"}, {},
           [](void* /*state*/, TF_OpKernelContext* context) {
             const auto update = [](TF_OpKernelContext* /*context*/, TF_Tensor* tensor,
                                    TF_Tensor* value, int factor) {
               *DataOf(Tensor(tensor)) *= *DataOf(Tensor(value)) * static_cast<float>(factor);
             };
             Report(context, [&](TF_Status* status) {
               TF_AssignUpdateVariable(context, 0, 1, /*Op=*/-1, 0, Copy, update, status);
             });
           });
  const TF_Output three = graph_.Float(3);
  const TF_Output pair = graph_.Const(Floats({2}, {1, 2}));
  const TF_Output scale = graph_.Op("Scale", {variable_, three});
  if (!IsReference()) {  // It aborts.
    EXPECT_EQ(Run(scale), TF_FAILED_PRECONDITION);
  }
  EXPECT_EQ(Run(graph_.Op("Store", {variable_, three})), TF_OK);
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(9));
  EXPECT_EQ(Run(scale), TF_OK);
  EXPECT_THAT(RunFloats(session_, {}, {graph_.ReadFloat(variable_), three}), ElementsAre(-9, 3));
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(81));
  SKIP_ON_REFERENCE();
  EXPECT_EQ(Run(graph_.Op("Store", {variable_, pair})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(Run(graph_.Op("Scale", {variable_, pair})), TF_INVALID_ARGUMENT);
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(81));
}

template <bool kLocks>
void AddSecondToFirst(void* /*state*/, TF_OpKernelContext* context) {
  const Status status;
  const int inputs[] = {1, 0};
  TF_VariableInputLockHolder* holder = nullptr;
  if (kLocks)
    TF_MaybeLockVariableInputMutexesInOrder(context, true, false, inputs, 2, Copy, &holder, status);
  Tensor values[2];
  for (const int i : {0, 1}) {
    TF_Tensor* value = nullptr;
    TF_GetInputTensorFromVariable(context, i, kLocks, false, false, Copy, &value, status);
    EXPECT_OK(status);
    values[i] = Tensor(value);
  }
  *DataOf(values[0]) += *DataOf(values[1]);
  TF_ReleaseVariableInputLockHolder(holder);
}

TEST_F(Variables, AreChangedInPlace) {
  SKIP_ON_REFERENCE();  // There, the second look at one variable detaches the first.
  DefineOp("AddLocked", {"a: resource", "b: resource"}, {}, AddSecondToFirst<true>);
  DefineOp("AddUnlocked", {"a: resource", "b: resource"}, {}, AddSecondToFirst<false>);
  const TF_Output other = graph_.FloatVariable("w");
  const TF_Output one = graph_.Float(1);
  session_.Run({}, {}, {graph_.Assign(variable_, one), graph_.Assign(other, one)});
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(1));
  EXPECT_EQ(Run(graph_.Op("AddLocked", {variable_, other})), TF_OK);
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(4));
  EXPECT_EQ(Run(graph_.Op("AddUnlocked", {variable_, other})), TF_OK);
  EXPECT_THAT(Fetch(session_, square_), ElementsAre(9));
  EXPECT_EQ(Run(graph_.Op("AddLocked", {variable_, variable_})), TF_OK);
  EXPECT_THAT(RunFloats(session_, {}, {square_, graph_.ReadFloat(other), one}),
              ElementsAre(36, 1, 1));
}

TEST_F(Variables, MayBeTemporaryReferences) {
  static TF_StringView name = {"scratch", 7};
  DefineOp("Scratch", {}, {"ref: Ref(float)"}, [](void* /*state*/, TF_OpKernelContext* context) {
    const auto allocate = [](TF_OpKernelContext* owner, TF_Tensor* tensor, TF_DataType type,
                             const int64_t* dims, int rank, TF_Status* status) {
      TF_AllocatorAttributes attributes{TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 0};
      TF_TensorBitcastFrom(Tensor(TF_AllocateTemp(owner, type, dims, rank, &attributes, status)),
                           type, tensor, dims, rank, status);
    };
    Report(context, [&](TF_Status* status) {
      TF_TemporaryVariable(context, TF_FLOAT, nullptr, 0, &name, allocate, status);
    });
  });
  DefineOp("StoreRef", {"ref: Ref(float)", "x: float"}, {"out: Ref(float)"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             Report(context, [&](TF_Status* status) {
               TF_AssignRefVariable(context, 0, 0, 1, true, true, Copy, status);
             });
           });
  DefineOp("DoubleRef", {"ref: Ref(float)"}, {"out: Ref(float)"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             EXPECT_TRUE(TF_IsRefInput(context, 0, Status()));
             TF_Tensor* value = nullptr;
             TF_GetInputTensorFromVariable(context, 0, false, false, false, Copy, &value, Status());
             *DataOf(Tensor(value)) *= 2;
             TF_OpKernelContext_ForwardRefInputToRefOutput(context, 0, 0);
           });
  DefineOp("Harvest", {"ref: Ref(float)"}, {"value: float"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             if (!IsReference()) {
               TF_StringView other = {"other", 5};
               const Status missing;
               TF_DestroyTemporaryVariable(context, 0, &other, missing);
               EXPECT_CODE(missing, TF_NOT_FOUND);
             }
             Report(context, [&](TF_Status* status) {
               TF_DestroyTemporaryVariable(context, 0, &name, status);
             });
           });
  const TF_Output stored = graph_.Op("StoreRef", {graph_.Op("Scratch"), graph_.Float(4)});
  const TF_Output value = graph_.Op("Harvest", {graph_.Op("DoubleRef", {stored})});
  for (int round = 0; round < 2; ++round) EXPECT_THAT(Fetch(session_, value), ElementsAre(8));
}

TEST(TensorLists, AreAddedAndZeroedItemByItem) {
  DefineOp("AddLists", {"a: variant", "b: variant"}, {"sum: variant"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             const auto add = [](TF_OpKernelContext* /*context*/, TF_Tensor* a, TF_Tensor* b,
                                 TF_Tensor* out) {
               *DataOf(Tensor(out)) = *DataOf(Tensor(a)) + 10 * *DataOf(Tensor(b));
             };
             Report(context, [&](TF_Status* status) { TF_AddNVariant(context, add, status); });
           });
  DefineOp(
      "ZeroList", {"a: variant"}, {"zeros: variant"},
      [](void* /*state*/, TF_OpKernelContext* context) {
        const auto zero = [](TF_OpKernelContext* /*context*/, TF_Tensor* like, TF_Tensor* out) {
          *DataOf(Tensor(out)) = -*DataOf(Tensor(like));
        };
        Report(context, [&](TF_Status* status) { TF_ZerosLikeVariant(context, zero, status); });
      });
  Graph graph;
  const TF_Output scalar = graph.Const(Ints({0}, {}));
  const auto list = [&](const std::vector<float>& items) {
    return graph.Op("TensorListFromTensor",
                    {graph.Const(Floats({std::ssize(items)}, items)), scalar});
  };
  const auto stack = [&](TF_Output items) {
    TF_OperationDescription* node = graph.Describe("TensorListStack", {items, scalar});
    TF_SetAttrType(node, "element_dtype", TF_FLOAT);
    return Graph::Finish(node);
  };
  Session session(graph);
  EXPECT_THAT(Fetch(session, stack(graph.Op("AddLists", {list({1, 2}), list({3, 4})}))),
              ElementsAre(31, 42));
  EXPECT_THAT(Fetch(session, stack(graph.Op("ZeroList", {list({1, 2})}))), ElementsAre(-1, -2));
  session.Run({}, {stack(graph.Op("AddLists", {list({1, 2}), list({3})}))});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace runnel::client
