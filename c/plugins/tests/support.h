// Short ways to define ops and kernels, and to load plug-ins, for the tests of this folder.
#pragma once

#include <string>
#include <vector>

#include "c/tests/functions.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/kernels_experimental.h"
#include "tensorflow/c/ops.h"

namespace runnel::client {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Specs = std::vector<const char*>;
using ComputeFunction = void (*)(void*, TF_OpKernelContext*);
using CreateFunction = void* (*)(TF_OpKernelConstruction*);
using ShapeFunction = void (*)(TF_ShapeInferenceContext*, TF_Status*);
using Library = Owned<TF_Library, TF_DeleteLibraryHandle>;

TF_OpDefinitionBuilder* DescribeOp(const char* name, const Specs& inputs, const Specs& outputs,
                                   const Specs& attrs = {},
                                   ShapeFunction shapes = TF_ShapeInferenceContextSetUnknownShape);

// These must succeed.
void Register(TF_OpDefinitionBuilder* op);
void Register(TF_KernelBuilder* kernel);
// A stateful op, with a CPU kernel.
void DefineOp(const char* name, const Specs& inputs, const Specs& outputs, ComputeFunction compute,
              const Specs& attrs = {}, CreateFunction create = nullptr);
Tensor InputOf(TF_OpKernelContext* context, int index);
void SetOutput(TF_OpKernelContext* context, const Tensor& value, int index = 0);

inline std::string ToString(TF_StringView text) { return {text.data, text.len}; }
inline float* DataOf(TF_Tensor* tensor) { return static_cast<float*>(TF_TensorData(tensor)); }
inline std::string ExamplePath(const std::string& name) {
  return "examples/plugins/lib" + name + ".so";
}

// The elements of one float output, which must succeed.
std::vector<float> Fetch(Session& session, TF_Output output, const Session::Feeds& feeds = {});

// Runs an op eagerly on one input, and gives its first output. Leaves the outcome in `status`.
Tensor RunEagerly(const char* op_name, const Tensor& input, TF_Status* status,
                  const char* device = "");

}  // namespace runnel::client
