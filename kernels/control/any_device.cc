// The ops whose CPU kernels serve every device, because they only view, hold or copy tensors.
#include "core/op/device_kernel.h"

namespace runnel {
namespace {

constexpr DTypeSet kAllTypes =
    kNumberTypes | kQuantizedTypes | kHandleTypes | DTypeSet{DType::kBool, DType::kString};

constexpr DeviceKernelEntry OnAnyDevice(std::string_view ops, std::string_view host_memory = "",
                                        std::string_view any_memory = "") {
  return {.ops = ops,
          .device_type = kAnyDeviceType,
          .dtypes = kAllTypes,
          .host_memory = host_memory,
          .any_memory = any_memory,
          .priority = -1};
}

constexpr DeviceKernelEntry kKernels[] = {
    OnAnyDevice("Const HostConst", "output"),
    OnAnyDevice("NoOp Identity IdentityN Snapshot StopGradient PreventGradient"),
    OnAnyDevice("Assert", "condition data"),
    OnAnyDevice("Reshape ExpandDims Squeeze EnsureShape", "shape dim", "input tensor output"),
    OnAnyDevice("Shape ShapeN Size Rank", "output", "input"),

    OnAnyDevice("VarHandleOp Variable VariableV2 ReadVariableOp AssignVariableOp Assign "
                "DestroyResourceOp DisableCopyOnRead TemporaryVariable DestroyTemporaryVariable"),
    OnAnyDevice("VarIsInitializedOp IsVariableInitialized VariableShape", "is_initialized output"),

    OnAnyDevice("EmptyTensorList TensorListReserve TensorListLength TensorListElementShape "
                "TensorListResize TensorListPushBack TensorListPopBack TensorListGetItem "
                "TensorListSetItem TensorListPushBackBatch TensorListConcatLists "
                "TensorListFromTensor TensorListScatter TensorListScatterV2 TensorListSplit "
                "TensorListScatterIntoExistingList TensorListStack TensorListGather "
                "TensorListConcat TensorListConcatV2",
                "element_shape max_num_elements num_elements length size index indices lengths "
                "leading_dims"),
    OnAnyDevice("OptionalNone OptionalFromValue OptionalHasValue OptionalGetValue", "has_value"),
    OnAnyDevice("StackV2 StackPushV2 StackPopV2 StackCloseV2", "max_size"),
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel
