#include "core/graph/autodiff/backprop.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "core/graph/autodiff/call_gradients.h"
#include "core/graph/autodiff/stand_ins.h"
#include "core/graph/unbound_attrs.h"

namespace runnel {
namespace {

using Endpoint = std::pair<Node*, int>;

class Backprop {
 public:
  Backprop(GraphBuilder& builder, int depth)
      : builder_(builder), depth_(depth), stand_ins_(builder) {}

  StatusOr<std::vector<Value>> Run(std::span<const Output> ys, std::span<const Value> seeds,
                                   std::span<const Output> xs) {
    for (const Output& x : xs) activity_.Add(x);
    for (size_t i = 0; i < ys.size(); ++i) {
      if (seeds[i]) RN_RETURN_IF_ERROR(OrderAncestors(ys[i]));
    }
    for (size_t i = 0; i < ys.size(); ++i) {
      if (seeds[i] && activity_.Contains(ys[i])) Send(ys[i], seeds[i]);
    }
    for (Node* node : std::views::reverse(order_)) {
      RN_RETURN_IF_ERROR(WithContext(PassThrough(*node), "the gradient of ", node->op_name(),
                                     " node '", node->name(), "'"));
    }
    std::vector<Value> gradients;
    for (const Output& x : xs) gradients.push_back(Total(x));
    RN_RETURN_IF_ERROR(builder_.status());
    return gradients;
  }

 private:
  Endpoint SourceOf(Output output) const {
    output = stand_ins_.Of(output);
    return {output.node, output.index};
  }

  Status AddStandIns(Node& node) {
    const Graph& graph = builder_.graph();
    const int first_new = graph.num_nodes();
    RN_RETURN_IF_ERROR(WithContext(stand_ins_.Add(node), "the gradient of ", node.op_name(),
                                   " node '", node.name(), "'"));
    for (int id = first_new; id < graph.num_nodes(); ++id) activity_.Extend(*graph.node(id));
    return OkStatus();
  }

  // Appends the nodes on active paths to `y`, each after its inputs.
  Status OrderAncestors(Output y) {
    std::vector<std::pair<Node*, int>> path;  // A node, and the next of its inputs to visit.
    const auto visit = [&](Output output) -> Status {
      if (!activity_.Contains(output)) return OkStatus();
      Node& node = *output.node;
      if (StandIns::AreNeededFor(node) && activity_.Reaches(node))
        RN_RETURN_IF_ERROR(AddStandIns(node));
      Node* source = SourceOf(output).first;
      if (visited_.insert(source).second) path.emplace_back(source, 0);
      return OkStatus();
    };
    RN_RETURN_IF_ERROR(visit(y));
    while (!path.empty()) {
      const auto [node, input] = path.back();
      if (input < node->num_inputs()) {
        ++path.back().second;
        RN_RETURN_IF_ERROR(visit(node->input(input)));
      } else {
        order_.push_back(node);
        path.pop_back();
      }
    }
    return OkStatus();
  }

  void Send(Output output, Value gradient) { received_[SourceOf(output)].push_back(gradient); }

  Value Total(Output output) {
    const auto found = received_.find(SourceOf(output));
    if (found == received_.end()) return {};
    std::vector<Value>& parts = found->second;
    if (parts.size() > 1) parts = {builder_.Apply("AddN", parts)};
    return parts[0];
  }

  Status PassThrough(Node& node) {
    CallSite site{builder_, node, depth_};
    for (const Output& input : node.inputs()) site.wanted.push_back(activity_.Contains(input));
    if (std::ranges::find(site.wanted, true) == site.wanted.end()) return OkStatus();
    for (int i = 0; i < node.num_outputs(); ++i) site.seeds.push_back(Total({&node, i}));
    if (std::ranges::none_of(site.seeds, [](Value seed) { return static_cast<bool>(seed); }))
      return OkStatus();

    RN_RETURN_IF_ERROR(CheckAttrsAreBound(node));
    RN_ASSIGN_OR_RETURN(const std::vector<Value> gradients, CallsFunctions(builder_.library(), node)
                                                                ? CallGradients(site)
                                                                : ApplyRule(site));
    RN_RETURN_IF_ERROR(builder_.status());
    for (size_t i = 0; i < site.wanted.size(); ++i) {
      if (site.wanted[i] && gradients[i]) Send(node.input(static_cast<int>(i)), gradients[i]);
    }
    return OkStatus();
  }

  StatusOr<std::vector<Value>> ApplyRule(const CallSite& site) {
    Node& node = site.node;
    const OpEntry* entry = node.op().entry;
    if (entry == nullptr || entry->gradient == nullptr)
      return NotFound("No gradient defined for op: ", node.op_name(), ".");
    GradientContext context(builder_, node.op(), node.attrs(), builder_.Wrap(node.inputs()),
                            builder_.OutputsOf(node), site.seeds, site.wanted);
    entry->gradient(context);
    return std::vector(context.input_gradients().begin(), context.input_gradients().end());
  }

  GraphBuilder& builder_;
  const int depth_;
  Activity activity_;
  StandIns stand_ins_;
  std::unordered_set<const Node*> visited_;
  std::vector<Node*> order_;
  std::map<Endpoint, std::vector<Value>> received_;
};

// The outputs of `node` that vary with an input of that type.
std::vector<Output> OutputsVaryingWith(Node& node, DType input_type) {
  constexpr DTypeSet kContinuous = kFloatTypes | kComplexTypes | kHandleTypes;
  const OpEntry* entry = node.op().entry;
  if (entry != nullptr && entry->gradient == NoGradient) return {};
  std::vector<Output> outputs;
  for (int i = 0; i < node.num_outputs(); ++i) {
    const DType type = BaseType(node.output_types()[i]);
    if (kContinuous.contains(type) || type == BaseType(input_type)) outputs.push_back({&node, i});
  }
  return outputs;
}

}  // namespace

void Activity::Add(Output source) {
  std::vector<Output> pending;
  const auto add = [&](Output output) {
    if (outputs_.emplace(output.node, output.index).second) pending.push_back(output);
  };
  add(source);
  while (!pending.empty()) {
    const Output active = pending.back();
    pending.pop_back();
    for (const Consumer& edge : active.node->consumers()) {
      if (edge.output_index == active.index)
        std::ranges::for_each(OutputsVaryingWith(*edge.node, active.type()), add);
    }
  }
}

void Activity::Extend(Node& node) {
  for (const Output& input : node.inputs()) {
    if (!Contains(input)) continue;
    for (const Output& output : OutputsVaryingWith(node, input.type())) Add(output);
  }
}

bool Activity::Reaches(const Node& node) const {
  return std::ranges::any_of(node.inputs(), [&](Output input) { return Contains(input); });
}

StatusOr<std::vector<Value>> Backpropagate(GraphBuilder& builder, std::span<const Output> ys,
                                           std::span<const Value> seeds, std::span<const Output> xs,
                                           int depth) {
  return Backprop(builder, depth).Run(ys, seeds, xs);
}

Value ZeroGradient(Value value, DType type) {
  if (value.type() != DType::kResource) return Apply("ZerosLike", {value});
  return Apply("Fill", {Apply("VariableShape", {value}), value.builder->Scalar(type, 0)});
}

}  // namespace runnel
