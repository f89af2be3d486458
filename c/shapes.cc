// What is known of a graph's tensors before it runs.
#include <algorithm>

#include "c/graph.h"
#include "c/tensor.h"
#include "core/formats/graph_proto.h"
#include "core/graph/constant_evaluator.h"

namespace runnel::c {
namespace {

// Guards `body`, which is given the graph's refiner and a valid output.
template <typename Body>
void WithOutput(TF_Graph* graph, TF_Output output, TF_Status* status, const Body& body) noexcept {
  Guard(status, [&]() -> Status {
    const LockedGraph locked(graph);
    const Status valid = locked->CheckOutput(FromC(output));
    RN_REQUIRE(valid.ok(), valid.message());
    return body(locked.shapes(), FromC(output));
  });
}

}  // namespace

extern "C" {

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  WithOutput(graph, output, status, [&](ShapeRefiner& shapes, Output tensor) {
    return WithContext(shapes.RefineShape(tensor, PartialShapeFromC(dims, num_dims)), tensor);
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  int rank = -1;
  WithOutput(graph, output, status, [&](ShapeRefiner& shapes, Output tensor) {
    rank = shapes.ShapeOf(tensor).rank();
    return OkStatus();
  });
  return rank;
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  WithOutput(graph, output, status, [&](ShapeRefiner& shapes, Output tensor) {
    const PartialShape& shape = shapes.ShapeOf(tensor);
    RN_REQUIRE(shape.rank() == num_dims, tensor, " has the shape ", shape, ", but num_dims is ",
               num_dims);
    std::ranges::copy(shape.dims(), Array(dims, shape.dims().rank(), "dims").begin());
    return OkStatus();
  });
}

TF_Buffer* TF_GetHandleShapeAndType(TF_Graph* graph, TF_Output output) {
  TF_Buffer* buffer = nullptr;
  WithOutput(graph, output, nullptr, [&](ShapeRefiner& shapes, Output tensor) {
    if (!shapes.HandleOf(tensor).empty())
      buffer = NewBuffer(SerializeHandleData(shapes.HandleOf(tensor)));
    return OkStatus();
  });
  return buffer;
}

void TF_SetHandleShapeAndType(TF_Graph* graph, TF_Output output, const void* proto,
                              size_t proto_len, TF_Status* status) {
  WithOutput(graph, output, status, [&](ShapeRefiner& shapes, Output tensor) -> Status {
    RN_ASSIGN_OR_RETURN(HandleData data, ParseHandleData(Bytes(proto, proto_len, "proto")));
    shapes.SetHandle(tensor, std::move(data));
    return OkStatus();
  });
}

void TF_SetRequireShapeInferenceFns(TF_Graph* /*graph*/, bool /*require*/) {}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  if (result != nullptr) *result = nullptr;
  WithOutput(graph, output, status, [&](ShapeRefiner& shapes, Output tensor) {
    TF_Tensor*& handle = Required(result, "result");
    ConstantEvaluator unlimited(shapes, ConstantEvaluator::kUnlimited);
    if (const Tensor* value = unlimited.ValueOf(tensor)) handle = NewTensorHandle(*value);
    return OkStatus();
  });
  return result != nullptr && *result != nullptr ? 1 : 0;
}

}  // extern "C"
}  // namespace runnel::c
