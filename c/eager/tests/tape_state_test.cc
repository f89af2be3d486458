// The tape and what its records do not hold: variables that change, and custom devices.
#include "c/eager/tests/tape_fixture.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// v * v * x, where `handle` is the argument v or a node that finds the variable "named".
std::string ScalingFunction(const std::string& name, const std::string& handle) {
  const std::string node = R"(node_def { name: 'n' op: 'VarHandleOp'
      attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } }
      attr { key: 'shared_name' value { s: 'named' } } })";
  const std::string argument = "input_arg { name: 'v' type: DT_RESOURCE }";
  return Proto("FunctionDef", "signature { name: '" + name + R"(' is_stateful: true
          input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } )" +
                                  (handle == "v" ? argument + "}" : "}" + node) + R"(
      ret { key: 'y' value: 'product:z:0' }
      node_def { name: 'square' op: 'Square' input: 'read:value:0'
                 attr { key: 'T' value { type: DT_FLOAT } } }
      node_def { name: 'product' op: 'Mul' input: ['square:y:0', 'x']
                 attr { key: 'T' value { type: DT_FLOAT } } }
      node_def { name: 'read' op: 'ReadVariableOp' attr { key: 'dtype' value { type: DT_FLOAT } }
                 input: ')" + handle +
                                  "' }");
}

class TapeState : public TapeTest {
 protected:
  TapeState() {
    for (const std::string& def :
         {ScalingFunction("Given", "v"), ScalingFunction("Named", "n:resource:0")}) {
      TFE_ContextAddFunctionDef(context, def.data(), def.size(), status);
      EXPECT_OK(status);
    }
  }

  const Handle variable_ = NewVariable("named", Scalar(3));
  const Handle x_ = Scalar(2);
};

TEST_F(TapeState, AFunctionIsDifferentiatedAtTheValuesThatItRead) {
  const Recording outer = Watch({variable_});
  const Recording tape = Watch({x_, variable_});
  const Handle early = Apply("Given", {x_, variable_});
  Apply("AssignAddVariableOp", {variable_, Scalar(7)});
  const Handle late = Apply("Given", {x_, variable_});
  Apply("DestroyResourceOp", {variable_});

  const Handle slope = Gradient(tape, early, x_);
  EXPECT_THAT(Values(slope), ElementsAre(9));
  EXPECT_THAT(Values(Gradient(outer, slope, variable_)), ElementsAre(6));
  EXPECT_THAT(Values(Gradient(tape, Apply("AddV2", {early, late}), variable_)), ElementsAre(52));
}

TEST_F(TapeState, AGatherKeepsTheShapeThatItsVariableHad) {
  Apply("AssignVariableOp", {variable_, Of(Floats({2}, {1, 2}))});
  const Recording tape = Watch({variable_});
  const Handle y = Apply("ResourceGather", {variable_, Of(Int(1))},
                         [](TFE_Op* op) { TFE_OpSetAttrType(op, "dtype", TF_FLOAT); });
  Apply("AssignVariableOp", {variable_, Of(Floats({3}, {1, 2, 3}))});
  EXPECT_THAT(Values(Gradient(tape, y, variable_)), ElementsAre(0, 1));
}

TEST_F(TapeState, RefusesWhatAVariableThatIsFoundByNameWouldMakeWrong) {
  const Recording tape = Watch({x_, variable_});
  const Handle y = Apply("Named", {x_});
  EXPECT_THAT(Values(Gradient(tape, y, x_)), ElementsAre(9));
  Gradient(tape, y, variable_);
  EXPECT_CODE(status, TF_UNIMPLEMENTED);
  Apply("AssignVariableOp", {variable_, Scalar(100)});
  Gradient(tape, y, x_);
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
  EXPECT_THAT(TF_Message(status), HasSubstr("named"));
}

// Holds a float of its own for each tensor, which no tape knows of. Every op gives 1.
struct OpaqueDevice {
  static constexpr const char* kName = "/job:localhost/replica:0/task:0/device:OPAQUE:0";

  static TFE_TensorHandle* CopyTo(TFE_Context* context, TFE_TensorHandle* /*tensor*/,
                                  TF_Status* status, void* /*info*/) {
    return TFE_NewCustomDeviceTensorHandle(context, kName, TF_FLOAT, nullptr,
                                           {.num_dims = [](void*, TF_Status*) { return 0; },
                                            .dim = [](void*, int, TF_Status*) { return int64_t{}; },
                                            .deallocator = [](void*) {}},
                                           status);
  }
  static TFE_TensorHandle* CopyFrom(TFE_Context* /*context*/, TFE_TensorHandle* /*tensor*/,
                                    const char* /*target*/, TF_Status* status, void* /*info*/) {
    return TFE_NewTensorHandle(Floats({}, {1}), status);
  }
  static void Execute(const TFE_Op* op, int* count, TFE_TensorHandle** outputs, TF_Status* status,
                      void* info) {
    outputs[0] = CopyTo(TFE_OpGetContext(op, status), nullptr, status, info);
    *count = 1;
  }
};

TEST_F(TapeState, RefusesAPathThroughACustomDevice) {
  TFE_RegisterCustomDevice(context,
                           {TFE_CUSTOM_DEVICE_VERSION, OpaqueDevice::CopyTo, OpaqueDevice::CopyFrom,
                            OpaqueDevice::Execute, [](void*) {}},
                           OpaqueDevice::kName, nullptr, status);
  const Handle weight = Scalar(4);
  const Recording tape = Watch({x_, weight});
  const Handle there(TFE_TensorHandleCopyToDevice(x_, context, OpaqueDevice::kName, status));
  const Handle back(TFE_TensorHandleCopyToDevice(Apply("Neg", {there}), context, kCpu0, status));
  const Handle y = Apply("Mul", {Apply("AddV2", {back, x_}), weight});
  EXPECT_THAT(Values(Gradient(tape, y, weight)), ElementsAre(3));
  Gradient(tape, y, x_);
  EXPECT_CODE(status, TF_UNIMPLEMENTED);
}

}  // namespace
}  // namespace runnel::client
