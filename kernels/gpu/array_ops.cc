// The GPU's kernels for ops that move elements. Most are the CPU's, through device_routines.h.
#include "kernels/gpu/movement_functors.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

Status OneHot(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& result = context.output(0);
  if (result.num_elements() == 0) return OkStatus();
  const int64_t given_axis = context.attrs()["axis"].AsInt();
  const int axis = given_axis == -1 ? result.rank() - 1 : static_cast<int>(given_axis);
  const IndicesOn indices(context.device(), context.input(0));
  LaunchOneHot(context.device(), {.indices = indices.get(),
                                  .on_value = context.input(2).bytes(),
                                  .off_value = context.input(3).bytes(),
                                  .to = result.bytes(),
                                  .word_size = static_cast<int>(ElementSize(result.dtype())),
                                  .num_words = result.num_elements(),
                                  .depth = Divisor(result.dim(axis)),
                                  .inner = Divisor(result.shape().Product(axis + 1))});
  return OkStatus();
}

bool CanGather(const AttrMap& attrs) {
  return kElements.contains(attrs[attrs.Has("Tparams") ? "Tparams" : "dtype"].AsType()) &&
         HasUsualIndices(attrs);
}

constexpr DeviceKernelEntry Movement(std::string_view ops, std::string_view host_memory = {}) {
  return {.ops = ops, .dtypes = kElements, .host_memory = host_memory};
}

constexpr DeviceKernelEntry Scatters(std::string_view ops, DTypeSet types) {
  return {.ops = ops,
          .dtypes = types,
          .accepts = HasUsualIndices,
          .host_memory = "shape",
          .any_memory = "indices"};
}

constexpr DeviceKernelEntry kKernels[] = {
    Movement("Slice", "begin size"),
    Movement("XlaDynamicSlice", "start_indices size_indices"),
    Movement("XlaDynamicUpdateSlice", "indices"),
    Movement("StridedSlice StridedSliceGrad TensorStridedSliceUpdate StridedSliceAssign "
             "ResourceStridedSliceAssign",
             "shape begin end strides"),
    Movement("Pack Unpack ParallelConcat Concat ConcatV2", "concat_dim axis"),
    Movement("Split SplitV", "split_dim size_splits"),
    Movement("Transpose ConjugateTranspose", "perm"),
    Movement("Tile BroadcastTo", "multiples shape"),
    Movement("Reverse ReverseV2 ReverseSequence Roll", "dims axis seq_lengths shift"),
    Movement("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND SpaceToDepth DepthToSpace",
             "block_shape paddings crops"),
    Movement("Empty", "shape"),
    {.ops = "Pad PadV2 MirrorPad",
     .dtypes = kElements,
     .host_memory = "paddings",
     .any_memory = "constant_values"},
    {.ops = "Fill", .dtypes = kElements, .host_memory = "dims", .any_memory = "value"},
    {.ops = "ZerosLike OnesLike", .dtypes = kElements, .any_memory = "x"},
    {.ops = "OneHot",
     .dtypes = kElements,
     .accepts = [](const AttrMap& attrs) { return kIndexTypes.contains(attrs["TI"].AsType()); },
     .host_memory = "depth",
     .kernel = KernelFrom<OneHot>},
    {.ops = "Gather GatherV2 GatherNd ResourceGather ResourceGatherNd",
     .accepts = CanGather,
     .host_memory = "axis",
     .any_memory = "indices"},
    Scatters("ScatterUpdate ScatterNdUpdate TensorScatterUpdate ResourceScatterUpdate "
             "ResourceScatterNdUpdate",
             kElements),
    Scatters("ScatterAdd ScatterSub ScatterMul ScatterMin ScatterMax ResourceScatterAdd "
             "ResourceScatterSub ResourceScatterMul ResourceScatterMin ResourceScatterMax "
             "ScatterNd ScatterNdNonAliasingAdd ScatterNdAdd ScatterNdSub ScatterNdMin "
             "ScatterNdMax ResourceScatterNdAdd ResourceScatterNdSub ResourceScatterNdMin "
             "ResourceScatterNdMax TensorScatterAdd TensorScatterSub TensorScatterMin "
             "TensorScatterMax",
             kNumbers),
    Scatters("ScatterDiv ResourceScatterDiv", kFloats),
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
