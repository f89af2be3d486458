// What plug-ins say about ops, and the registry entries that follow from it. An op's definition,
// kernels and gradient may arrive in any order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "c/plugins/registration.h"
#include "core/formats/graph_proto.h"
#include "core/op/registry.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

namespace runnel::c {

// What a TF_OpDefinitionBuilder says beyond the signature.
struct OpDetails {
  void (*shape_function)(TF_ShapeInferenceContext*, TF_Status*) = nullptr;
  std::optional<int> removed_in_version;
  std::string removal_reason;
};

// What a TF_KernelBuilder says. It has one of the two ways to compute.
struct KernelSpec {
  bool IsForCpu() const;
  // Whether it is preferred to the library's own kernel, for the nodes that it accepts.
  bool OutranksBuiltIn() const { return def.priority > 0 || !def.label.empty(); }
  // Whether it serves a node with these complete attrs.
  bool Accepts(const AttrMap& attrs) const;

  KernelDef def;
  void* (*create)(TF_OpKernelConstruction*) = nullptr;
  void (*compute)(void*, TF_OpKernelContext*) = nullptr;
  void (*compute_async)(void*, TF_OpKernelContext*, TF_AsyncOpKernelDoneCallback*) = nullptr;
  void (*destroy)(void*) = nullptr;
};

// The entry of every op that a plug-in has defined, or given a CPU kernel or a gradient. Immutable;
// a later registration replaces it.
struct PluginEntry : OpEntry {
  // Only for an op whose entry has one of this folder's rules or kernels.
  static const PluginEntry& Of(const Op& op) { return static_cast<const PluginEntry&>(*op.entry); }

  const Op* op = nullptr;        // In the entries of an asynchronous op's two steps, that op.
  const Op* built_in = nullptr;  // What the op was before, if the library implements it.
  OpDetails details;
  std::vector<const KernelSpec*> cpu_kernels;
  std::string gradient_op;
};

// Checks the name of an op that is about to be defined, and claims it.
StatusOr<Registration> ClaimOpName(const std::string& name);

StatusOr<Registration> OpRegistration(Signature signature, OpDetails details);
StatusOr<Registration> KernelRegistration(KernelSpec spec);
Registration GradientRegistration(const std::string& op, const std::string& gradient_op);

// Which parts of an op come from the library, and which from plug-ins.
struct OpOrigins {
  const Op* built_in = nullptr;  // Null unless the library implements it.
  OpDetails details;
  std::vector<const KernelSpec*> kernels;
};
OpOrigins OriginsOf(const Op& op);

// The rules in those entries.
Status PluginShapeRule(ShapeContext& context);
void PluginGradientRule(GradientContext& context);

}  // namespace runnel::c
