// cuDNN's graph API for convolutions, with a few engines that have the faults of real ones.
#include <cudnn.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

#include "kernels/cuda/testing/mock_library.h"

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace runnel::cuda::fake {
namespace {

using Index = Array::Index;
using Name = cudnnBackendAttributeName_t;

#define RN_REAL(function) \
  reinterpret_cast<decltype(&::function)>(RealFunction("libcudnn.so.9", #function))
#define RN_ENTER(function) RN_FAKE_ENTER(cudnnStatus_t, #function)

struct Engine {
  std::vector<cudnnBackendNumericalNote_t> notes;
  std::vector<cudnnBackendBehaviorNote_t> behaviors;
  bool is_forbidden = false;
  // Its Relu turns NaN into 0, and with groups, the first NaN spreads to the results before it.
  bool is_careless = false;
  int64_t workspace_bytes = 0;
};

// In the order of the heuristics. The last is the general one, which only the fallback list has.
const Engine kEngines[] = {
    {.notes = {CUDNN_NUMERICAL_NOTE_WINOGRAD}, .is_forbidden = true},
    {.notes = {CUDNN_NUMERICAL_NOTE_FFT}, .is_forbidden = true},
    {.behaviors = {CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION}, .is_forbidden = true},
    {.notes = {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, .workspace_bytes = kWorkspaceBytes},
    {.is_careless = true, .workspace_bytes = kWorkspaceBytes},
    {.workspace_bytes = kWorkspaceBytes},
    {},
};

// A descriptor. It remembers its attributes, and passes them on to a real one where that needs no
// GPU.
struct Node {
  template <typename T>
  std::vector<T> All(Name name) const {
    const std::vector<char>& bytes = attributes.at(name);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }
  template <typename T>
  T One(Name name) const {
    return All<T>(name).at(0);
  }
  const Node& Part(Name name) const { return *One<const Node*>(name); }

  cudnnBackendDescriptorType_t kind;
  cudnnBackendDescriptor_t real = nullptr;
  std::map<Name, std::vector<char>> attributes;
  // Of a configuration or an engine.
  const Engine* engine = nullptr;
  const Node* graph = nullptr;
};

Node& NodeOf(cudnnBackendDescriptor_t descriptor) { return *static_cast<Node*>(descriptor); }

size_t SizeOf(cudnnBackendAttributeType_t type) {
  if (type == CUDNN_TYPE_BOOLEAN) return 1;
  const bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ||
                       type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return is_wide ? 8 : 4;
}

cudnnStatus_t Mock_cudnnCreate(cudnnHandle_t* handle) {
  RN_ENTER(cudnnCreate);
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                                cudnnBackendDescriptor_t* descriptor) {
  constexpr cudnnBackendDescriptorType_t kThatNeedGpu[] = {
      CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
      CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_BACKEND_ENGINE_DESCRIPTOR,
      CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR};
  static const auto create = RN_REAL(cudnnBackendCreateDescriptor);
  auto* node = new Node{kind};
  *descriptor = node;
  if (std::ranges::count(kThatNeedGpu, kind) > 0) return CUDNN_STATUS_SUCCESS;
  return create(kind, &node->real);
}

cudnnStatus_t Mock_cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  static const auto destroy = RN_REAL(cudnnBackendDestroyDescriptor);
  if (NodeOf(descriptor).real != nullptr) destroy(NodeOf(descriptor).real);
  delete &NodeOf(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, Name name,
                                            cudnnBackendAttributeType_t type, int64_t count,
                                            const void* values) {
  static const auto set = RN_REAL(cudnnBackendSetAttribute);
  Node& node = NodeOf(descriptor);
  const auto* bytes = static_cast<const char*>(values);
  node.attributes[name].assign(bytes, bytes + count * SizeOf(type));
  if (node.real == nullptr) return CUDNN_STATUS_SUCCESS;
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) values = &node.Part(name).real;
  Require(set(node.real, name, type, count, values) == CUDNN_STATUS_SUCCESS,
          "cuDNN refuses an attribute");
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  static const auto finalize = RN_REAL(cudnnBackendFinalize);
  const Node& node = NodeOf(descriptor);
  if (node.kind == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) RN_ENTER(heuristics);
  Require(node.real == nullptr || finalize(node.real) == CUDNN_STATUS_SUCCESS,
          "cuDNN refuses a descriptor");
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Mock_cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, Name name,
                                            cudnnBackendAttributeType_t /*type*/, int64_t most,
                                            int64_t* count, void* values) {
  const Node& node = NodeOf(descriptor);
  const auto give = [&]<typename T>(const std::vector<T>& all) {
    *count = std::ssize(all);
    std::copy_n(all.begin(), std::min(*count, most), static_cast<T*>(values));
  };
  const auto part = [&](int64_t i) -> Node& { return *static_cast<Node**>(values)[i]; };
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    const bool is_fallback =
        node.One<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
    const int64_t likely = std::ssize(kEngines) - 1;
    *count = is_fallback ? 1 : likely;
    for (int64_t i = 0; i < std::min(*count, most); ++i) {
      part(i).engine = &kEngines[is_fallback ? likely : i];
      part(i).graph = &node.Part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    }
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    *count = 1;
    part(0).engine = node.engine;
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    give(node.engine->notes);
  } else if (name == CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE) {
    give(node.engine->behaviors);
  } else {
    Require(name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, "the mock lacks an attribute");
    give(Index{node.Part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine->workspace_bytes});
  }
  return CUDNN_STATUS_SUCCESS;
}

// A virtual tensor has no data.
Array ReadTensor(const Node& tensor, const Node& pack) {
  const auto type = tensor.One<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE);
  Array array = {.type = type == CUDNN_DATA_FLOAT
                             ? DType::kFloat
                             : (type == CUDNN_DATA_HALF ? DType::kHalf : DType::kBFloat16),
                 .dims = tensor.All<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS),
                 .strides = tensor.All<int64_t>(CUDNN_ATTR_TENSOR_STRIDES)};
  if (tensor.One<char>(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0) return array;
  const Index ids = pack.All<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto id = std::ranges::find(ids, tensor.One<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID));
  array.data = pack.All<const void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(id - ids.begin());
  const auto alignment = tensor.One<uintptr_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT);
  Require(reinterpret_cast<uintptr_t>(array.data) % alignment == 0, "a tensor is not aligned");
  for (size_t axis = 0; axis < array.dims.size(); ++axis) {
    if (array.dims[axis] == 1) array.strides[axis] = 0;  // So that a bias is broadcast.
  }
  return array;
}

// An operation that computes one of x, w and y from the other two.
class Convolution {
 public:
  Convolution(const Node& operation, const Node& pack) {
    // By the tensor that is computed.
    constexpr Name kNames[][4] = {
        {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC},
        {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC},
        {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC}};
    while (!operation.attributes.contains(kNames[result_][0])) ++result_;
    for (int i = 0; i < 3; ++i) tensors_[i] = ReadTensor(operation.Part(kNames[result_][i]), pack);
    const Node& windows = operation.Part(kNames[result_][3]);
    Require(windows.One<int>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION &&
                windows.One<int>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) == CUDNN_DATA_FLOAT,
            "the filter is flipped, or sums are narrow");
    paddings_ = windows.All<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
    strides_ = windows.All<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
    dilations_ = windows.All<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS);
  }

  const Array& result() const { return tensors_[result_]; }

  bool has_groups() const { return tensors_[0].dims[1] != tensors_[1].dims[1]; }

  // By their offsets in the result.
  std::vector<double> Sums(bool in_tf32) const {
    const auto& [x, w, y] = tensors_;
    const int a = (result_ + 1) % 3;
    const int b = (result_ + 2) % 3;
    for (const int i : {a, b}) tensors_[i].RequireAllocated();
    const int64_t group_outputs = w.dims[0] / (x.dims[1] / w.dims[1]);
    std::vector<double> sums(result().extent());
    ForEachIndex(y.dims, [&](const Index& at_y) {
      ForEachIndex(Index(w.dims.begin() + 2, w.dims.end()), [&](Index at_w) {
        Index at_x = {at_y[0], at_y[1] / group_outputs * w.dims[1]};
        for (size_t i = 0; i < at_w.size(); ++i) {
          at_x.push_back(at_y[2 + i] * strides_[i] - paddings_[i] + at_w[i] * dilations_[i]);
          if (at_x.back() < 0 || at_x.back() >= x.dims[2 + i]) return;
        }
        at_w.insert(at_w.begin(), {at_y[1], 0});
        int64_t offsets[] = {x.Offset(at_x), w.Offset(at_w), y.Offset(at_y)};
        for (int c = 0; c < w.dims[1]; ++c) {
          sums[offsets[result_]] +=
              Product(tensors_[a].Load(offsets[a]), tensors_[b].Load(offsets[b]), in_tf32);
          offsets[0] += x.strides[1];
          offsets[1] += w.strides[1];
        }
      });
    });
    return sums;
  }

 private:
  Array tensors_[3];
  int result_ = 0;
  Index paddings_;
  Index strides_;
  Index dilations_;
};

cudnnStatus_t Mock_cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                       cudnnBackendDescriptor_t addresses) {
  RN_ENTER(cudnnBackendExecute);
  const Node& configuration = NodeOf(plan).Part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const Engine& engine = *configuration.engine;
  Require(!engine.is_forbidden, "an engine was chosen that should have been passed over");
  const Node& pack = NodeOf(addresses);
  const auto operations = configuration.graph->All<const Node*>(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const Convolution convolution(*operations[0], pack);
  Array output = convolution.result();
  std::vector<std::optional<Array>> terms;  // Empty for a Relu.
  for (size_t i = 1; i < operations.size(); ++i) {
    const auto tensor = [&](Name name) { return ReadTensor(operations[i]->Part(name), pack); };
    const Node& function = operations[i]->Part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    terms.emplace_back();
    if (function.One<int>(CUDNN_ATTR_POINTWISE_MODE) == CUDNN_POINTWISE_ADD) {
      terms.back() = tensor(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
    }
    output = tensor(CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
  }
  const auto* workspace = pack.One<const void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
  Enqueue(handle->stream, [=, &engine] {
    if (engine.workspace_bytes > 0) RequireAllocated(workspace, engine.workspace_bytes);
    output.RequireAllocated();
    for (const std::optional<Array>& term : terms) {
      if (term) term->RequireAllocated();
    }
    std::vector<double> sums =
        convolution.Sums(std::ranges::count(engine.notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0);
    const auto nan = std::ranges::find_if(sums, [](double sum) { return std::isnan(sum); });
    if (engine.is_careless && convolution.has_groups() && nan != sums.end()) {
      std::fill(sums.begin(), nan, *nan);
    }
    ForEachIndex(output.dims, [&](const Index& at) {
      double value = sums[convolution.result().Offset(at)];
      for (const std::optional<Array>& term : terms) {
        value = term ? value + (*term)[at] : Relu(value, engine.is_careless);
      }
      output.Store(at, value);
    });
  });
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

void* CudnnMock(std::string_view name) {
  RN_MOCKED(cudnnBackendCreateDescriptor);
  RN_MOCKED(cudnnBackendDestroyDescriptor);
  RN_MOCKED(cudnnBackendExecute);
  RN_MOCKED(cudnnBackendFinalize);
  RN_MOCKED(cudnnBackendGetAttribute);
  RN_MOCKED(cudnnBackendSetAttribute);
  RN_MOCKED(cudnnCreate);
  RN_MOCKED(cudnnSetStream);
  return nullptr;
}

}  // namespace runnel::cuda::fake
