// Makes and changes nodes as their ops' signatures allow, with awkward shapes, values and attrs.
#include "fuzz/graph_mutator.h"

#include <algorithm>

#include "fuzz/value_mutator.h"

namespace runnel::fuzz {
namespace {

constexpr size_t kMaxNodes = 64;
constexpr int64_t kMaxListLength = 8;

using Nodes = std::vector<NodeDef>;

// Null for the call of a function.
const Signature* SignatureOf(const NodeDef& node) {
  const StatusOr<const Op*> op = FindOp(node.op);
  return op.ok() ? &(*op)->signature : nullptr;
}

// Empty unless the attrs fit the signature.
std::vector<DType> TypesOf(const Signature& signature, const std::vector<ArgSpec>& args,
                           AttrMap attrs) {
  if (!CompleteAttrs(signature, attrs).ok()) return {};
  for (const ArgSpec& arg : args) {
    if (attrs[arg.number_attr].AsInt() > kMaxListLength) return {};
  }
  return ExpandTypes(args, attrs).value_or(std::vector<DType>());
}

std::vector<std::string> OutputsOfType(DType type, const Nodes& nodes) {
  std::vector<std::string> names;
  for (const NodeDef& node : nodes) {
    const Signature* signature = SignatureOf(node);
    if (signature == nullptr) continue;
    const std::vector<DType> types = TypesOf(*signature, signature->outputs, node.attrs);
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i] == type) names.push_back(StrCat(node.name, ":", i));
    }
  }
  return names;
}

std::string Append(NodeDef node, Nodes& nodes, Random& random) {
  node.name = StrCat("n", nodes.size(), "_", random.Below(100));
  return nodes.emplace_back(std::move(node)).name;
}

// A node that gives a `type`, and takes nothing.
NodeDef Source(DType type, const Shape& shape, Random& random) {
  if (type == DType::kVariant) return {.op = "OptionalNone"};
  if (type == DType::kResource) {
    return {.op = "VarHandleOp", .attrs = {{"dtype", DType::kFloat}, {"shape", PartialShape()}}};
  }
  if (IsRef(type)) {
    return {.op = "VariableV2", .attrs = {{"dtype", BaseType(type)}, {"shape", PartialShape()}}};
  }
  return {.op = "Const", .attrs = {{"dtype", type}, {"value", RandomTensor(type, shape, random)}}};
}

bool HoldsTensor(const NodeDef& node) {
  const Tensor& value = node.attrs["value"].AsTensor();
  return node.op == "Const" && value.has_value() && !kHandleTypes.contains(value.dtype());
}

// Changes one size wherever it occurs, so that shapes that had to agree still do.
void ReplaceDim(int64_t from, Nodes& nodes, Random& random) {
  const int64_t to = random.OneIn(3) ? 0 : RandomDim(random);
  const uint64_t seed = random.Below(1 << 16);
  for (NodeDef& node : nodes) {
    if (!HoldsTensor(node)) continue;
    const Tensor value = node.attrs["value"].AsTensor();
    if (value.rank() == 1 && kIndexTypes.contains(value.dtype()) && seed % 2 == 0) {
      Shape sizes = IntsAsShape(value);  // The constant may itself be a shape.
      std::ranges::replace(sizes, from, to);
      node.attrs.Set("value", IntTensor(value.dtype(), value.shape(), sizes));
    } else {
      Shape shape = value.shape();
      std::ranges::replace(shape, from, to);
      Random alike(seed);
      node.attrs.Set("value", Resized(value, shape, alike));
    }
  }
}

// The same for a type.
void ReplaceType(DType from, DType to, Nodes& nodes, Random& random) {
  if (kHandleTypes.contains(to)) return;
  for (NodeDef& node : nodes) {
    for (const auto& [name, value] : AttrMap(node.attrs)) {
      if (value.kind() != AttrKind::kType) continue;
      std::vector<DType> types = value.AsTypes();
      std::ranges::replace(types, from, to);
      if (value.is_list()) node.attrs.Set(name, types);
      if (value.AsType() == from) node.attrs.Set(name, to);
    }
    const Tensor value = node.attrs["value"].AsTensor();
    if (!HoldsTensor(node) || value.dtype() != from) continue;
    const bool converts = kNumberTypes.contains(from) && kNumberTypes.contains(to);
    node.attrs.Set("value",
                   converts ? Converted(value, to) : RandomTensor(to, value.shape(), random));
  }
}

void MutateAttr(NodeDef& node, Nodes& nodes, Random& random) {
  const Signature* signature = SignatureOf(node);
  if (signature == nullptr || signature->attrs.empty()) return;
  const AttrSpec* spec = &random.Pick(signature->attrs);
  if (spec->kind == AttrKind::kType) spec = &random.Pick(signature->attrs);
  const AttrValue current = node.attrs[spec->name];
  const AttrValue value = MutatedAttr(*spec, current, random);
  if (spec->kind == AttrKind::kType && !spec->is_list && random.OneIn(2)) {
    ReplaceType(current.AsType(), value.AsType(), nodes, random);
  } else {
    node.attrs.Set(spec->name, value);
  }
}

void MutateEdges(NodeDef& node, const Nodes& nodes, Random& random) {
  const NodeDef& other = random.Pick(nodes);
  if (node.inputs.empty() || random.OneIn(4)) {
    node.inputs.push_back("^" + other.name);
  } else {
    random.Pick(node.inputs) =
        other.inputs.empty() || random.OneIn(2) ? other.name : random.Pick(other.inputs);
  }
}

}  // namespace

const std::vector<const Op*>& ImplementedOps() {
  static const std::vector<const Op*> ops = [] {
    std::vector<const Op*> found;
    for (const std::string_view name : AllOpNames()) {
      if (const Op* op = *FindOp(name); op->entry != nullptr) found.push_back(op);
    }
    return found;
  }();
  return ops;
}

void AddNode(const Op& op, Nodes& nodes, Random& random) {
  NodeDef node = {.op = op.name()};
  for (const AttrSpec& spec : op.signature.attrs) {
    const bool keeps_default = spec.default_value && !random.OneIn(4);
    node.attrs.Set(spec.name, keeps_default ? *spec.default_value : MutatedAttr(spec, {}, random));
  }
  const Shape common_shape = RandomShape(random);
  for (const DType type : TypesOf(op.signature, op.signature.inputs, node.attrs)) {
    const std::vector<std::string> outputs = OutputsOfType(type, nodes);
    const bool is_state = IsRef(type) || kHandleTypes.contains(type);
    if (!outputs.empty() && (is_state || random.OneIn(2))) {
      node.inputs.push_back(random.Pick(outputs));
    } else {
      const Shape shape = random.OneIn(2) ? common_shape : RandomShape(random);
      node.inputs.push_back(Append(Source(type, shape, random), nodes, random));
    }
  }
  Append(std::move(node), nodes, random);
}

void MutateNodes(Nodes& nodes, Random& random) {
  if (nodes.empty() || (nodes.size() < kMaxNodes && random.OneIn(16))) {
    AddNode(*random.Pick(ImplementedOps()), nodes, random);
    return;
  }
  NodeDef& node = random.Pick(nodes);
  if (random.OneIn(16)) {
    MutateEdges(node, nodes, random);
  } else if (!HoldsTensor(node)) {
    MutateAttr(node, nodes, random);
  } else if (const Tensor value = node.attrs["value"].AsTensor();
             value.rank() > 0 && random.OneIn(3)) {
    ReplaceDim(random.Pick(value.shape()), nodes, random);
  } else {
    node.attrs.Set("value", MutatedTensor(value, random));
  }
}

}  // namespace runnel::fuzz
