// Graphs and their parts, to and from their wire forms.
//
// Parsing checks the encoding, and that shapes and tensors are possible (see tensor_proto.h), but
// not what a graph means. Malformed bytes are INVALID_ARGUMENT. Results do not point into the
// bytes. Serializing is deterministic.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/status.h"
#include "core/graph/function.h"
#include "core/op/attr.h"
#include "core/op/shape_rule.h"
#include "core/op/signature.h"

namespace runnel {

StatusOr<AttrValue> ParseAttrValue(std::string_view bytes);
std::string SerializeAttrValue(const AttrValue& value);

std::string SerializeNameAttrList(const FunctionValue& function);

StatusOr<Signature> ParseOpDef(std::string_view bytes);
std::string SerializeOpDef(const Signature& signature);

StatusOr<std::vector<Signature>> ParseOpList(std::string_view bytes);
std::string SerializeOpList(std::span<const Signature* const> signatures);

// Gives a signature the description that its OpDef will carry.
void SetDescription(Signature& signature, std::string_view description);

StatusOr<NodeDef> ParseNodeDef(std::string_view bytes);
std::string SerializeNodeDef(const NodeDef& node);

StatusOr<FunctionDef> ParseFunctionDef(std::string_view bytes);
std::string SerializeFunctionDef(const FunctionDef& function);

std::string SerializeVersionDef(const VersionDef& versions);

StatusOr<GraphDef> ParseGraphDef(std::string_view bytes);
std::string SerializeGraphDef(const GraphDef& graph);
// For a graph without nodes, and a source of them. Only a few are in memory at a time.
std::string SerializeGraphDef(const GraphDef& graph, int num_nodes,
                              FunctionRef<NodeDef(int)> node_at);

// The message is CppShapeInferenceResult.HandleData.
StatusOr<HandleData> ParseHandleData(std::string_view bytes);
std::string SerializeHandleData(const HandleData& data);

struct KernelDef {
  std::string op;
  std::string device_type;
  AttrMap constraints;  // For each restricted attr, the list of values that the kernel takes.
  std::vector<std::string> host_memory_args;
  std::string label;
  int priority = 0;
};

StatusOr<std::vector<KernelDef>> ParseKernelList(std::string_view bytes);
std::string SerializeKernelList(std::span<const KernelDef> kernels);

}  // namespace runnel
