#include "core/graph/autodiff/backprop.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/graph/autodiff/call_gradients.h"
#include "core/graph/autodiff/op_gradients.h"
#include "core/graph/autodiff/stand_ins.h"
#include "core/graph/unbound_attrs.h"

namespace runnel {
namespace {

using Endpoint = std::pair<Node*, int>;

using Splits = std::unordered_map<SplitRequest, FunctionSplit, SplitRequest::Hash>;

// A function may call itself. And what nested loops save is held in nested lists, whose depth is
// limited too.
constexpr size_t kMaxDepth = 64;

Status InGradientOf(const Node& node, const Status& status) {
  if (status.ok()) return status;
  return WithContext(status, "the gradient of ", node.op_name(), " node '", node.name(), "'");
}

// The backward walk through one graph or function body. It pauses at a call whose functions have
// not been differentiated yet.
class Backprop {
 public:
  // `function` is as for CapturedValues.
  Backprop(GraphBuilder& builder, std::string function)
      : builder_(builder), captured_(builder, std::move(function)), stand_ins_(builder) {}

  Status Start(std::span<const Output> ys, std::span<const Value> seeds,
               std::span<const Output> xs) {
    for (const Output& x : xs) activity_.Add(x);
    for (size_t i = 0; i < ys.size(); ++i) {
      if (seeds[i]) RN_RETURN_IF_ERROR(OrderAncestors(ys[i]));
    }
    for (size_t i = 0; i < ys.size(); ++i) {
      if (seeds[i] && activity_.Contains(ys[i])) Send(ys[i], seeds[i]);
    }
    return OkStatus();
  }

  // Walks on until it needs a split that `splits` lacks, and returns the request for that, which
  // lasts until the next call. Returns null at the end.
  StatusOr<const SplitRequest*> Advance(const Splits& splits) {
    while (site_ || !order_.empty()) {
      if (!site_) RN_RETURN_IF_ERROR(EnterNextNode());
      if (!site_) continue;
      while (answers_.size() < requests_.size()) {
        const auto found = splits.find(requests_[answers_.size()]);
        if (found == splits.end()) return &requests_[answers_.size()];
        answers_.push_back(&found->second);
        inner_levels_ = std::max(inner_levels_, found->second.levels);
      }
      RN_RETURN_IF_ERROR(PassThrough(*site_));
      site_.reset();
      requests_.clear();
      answers_.clear();
    }
    return nullptr;
  }

  // Once the walk has ended.
  StatusOr<std::vector<Value>> GradientsAt(std::span<const Output> xs) {
    std::vector<Value> gradients;
    for (const Output& x : xs) gradients.push_back(Total(x));
    RN_RETURN_IF_ERROR(builder_.status());
    return gradients;
  }
  const CapturedValues& captured() const { return captured_; }
  int inner_levels() const { return inner_levels_; }

  // Adds the node where the walk has paused or failed, if there is one.
  Status WithPlace(const Status& error) const {
    return site_ ? InGradientOf(site_->node, error) : error;
  }

 private:
  Endpoint SourceOf(Output output) const {
    output = stand_ins_.Of(output);
    return {output.node, output.index};
  }

  Status AddStandIns(Node& node) {
    const Graph& graph = builder_.graph();
    const int first_new = graph.num_nodes();
    RN_RETURN_IF_ERROR(InGradientOf(node, stand_ins_.Add(node)));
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

  // Sets `site_`, unless nothing has to pass through the node.
  Status EnterNextNode() {
    Node& node = *order_.back();
    order_.pop_back();
    GradientSite site{builder_, captured_, node};
    for (const Output& input : node.inputs()) site.wanted.push_back(activity_.Contains(input));
    if (std::ranges::find(site.wanted, true) == site.wanted.end()) return OkStatus();
    for (int i = 0; i < node.num_outputs(); ++i) site.seeds.push_back(Total({&node, i}));
    if (std::ranges::none_of(site.seeds, [](Value seed) { return static_cast<bool>(seed); }))
      return OkStatus();

    const GradientSite& entered = site_.emplace(std::move(site));
    RN_RETURN_IF_ERROR(CheckAttrsAreBound(node));
    if (CallsFunctions(builder_.library(), node)) {
      RN_ASSIGN_OR_RETURN(requests_, SplitsNeededBy(entered));
    }
    return OkStatus();
  }

  Status PassThrough(const GradientSite& site) {
    RN_ASSIGN_OR_RETURN(const std::vector<Value> gradients,
                        CallsFunctions(builder_.library(), site.node)
                            ? CallGradients(site, answers_)
                            : OpGradients(site));
    RN_RETURN_IF_ERROR(builder_.status());
    for (size_t i = 0; i < site.wanted.size(); ++i) {
      if (site.wanted[i] && gradients[i]) Send(site.node.input(static_cast<int>(i)), gradients[i]);
    }
    return OkStatus();
  }

  GraphBuilder& builder_;
  CapturedValues captured_;
  Activity activity_;
  StandIns stand_ins_;
  std::unordered_set<const Node*> visited_;
  std::vector<Node*> order_;  // The nodes that are left, with the next one last.
  std::map<Endpoint, std::vector<Value>> received_;
  // The node at hand, the splits that it needs, and those of them that have been found.
  std::optional<GradientSite> site_;
  std::vector<SplitRequest> requests_;
  std::vector<const FunctionSplit*> answers_;
  int inner_levels_ = 0;
};

// Runs the walk through a graph and those through the functions that it needs, on a stack in the
// heap. Each distinct request is answered once, however many calls make it.
class NestedWalks {
 public:
  NestedWalks(FunctionLibrary& library, Backprop& outermost)
      : library_(library), outermost_(outermost) {}

  Status Run() {
    Status status = RunToEndOrFailure();
    for (; !callees_.empty(); callees_.pop_back()) status = callees_.back().walk->WithPlace(status);
    return outermost_.WithPlace(status);
  }

 private:
  struct Callee {
    std::unique_ptr<DifferentiableBody> body;
    std::unique_ptr<Backprop> walk;
  };

  Status RunToEndOrFailure() {
    while (true) {
      Backprop& walk = callees_.empty() ? outermost_ : *callees_.back().walk;
      RN_ASSIGN_OR_RETURN(const SplitRequest* request, walk.Advance(splits_));
      if (request == nullptr && callees_.empty()) return OkStatus();
      RN_RETURN_IF_ERROR(request != nullptr ? Enter(*request) : Leave());
    }
  }

  Status Enter(const SplitRequest& request) {
    if (callees_.size() >= kMaxDepth) {
      return Unimplemented("function '", request.function.name,
                           "' is recursive, or calls nest deeper than ", kMaxDepth);
    }
    RN_ASSIGN_OR_RETURN(auto body, DifferentiableBody::Create(library_, request));
    auto walk = std::make_unique<Backprop>(body->builder(), request.function.name);
    RN_RETURN_IF_ERROR(walk->Start(body->results(), body->seeds(), body->wanted_arguments()));
    callees_.push_back({std::move(body), std::move(walk)});
    return OkStatus();
  }

  Status Leave() {
    const auto& [body, walk] = callees_.back();
    RN_ASSIGN_OR_RETURN(const std::vector<Value> gradients,
                        walk->GradientsAt(body->wanted_arguments()));
    RN_ASSIGN_OR_RETURN(FunctionSplit split,
                        body->Split(gradients, walk->captured(), walk->inner_levels()));
    splits_.emplace(body->request(), std::move(split));
    callees_.pop_back();
    return OkStatus();
  }

  FunctionLibrary& library_;
  Backprop& outermost_;
  Splits splits_;
  std::vector<Callee> callees_;  // Each is called by the one before it.
};

// The outputs of `node` that vary with an input of that type.
std::vector<Output> OutputsVaryingWith(Node& node, DType input_type) {
  constexpr DTypeSet kContinuous = kFloatTypes | kComplexTypes | kHandleTypes;
  const OpEntry* entry = node.op().entry;
  if (entry != nullptr && entry->gradient == NoGradient &&
      GradientNameOf(node.op_name(), node.attrs()).empty()) {
    return {};
  }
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
                                           std::span<const Value> seeds,
                                           std::span<const Output> xs) {
  Backprop walk(builder, /*function=*/"");
  RN_RETURN_IF_ERROR(walk.Start(ys, seeds, xs));
  RN_RETURN_IF_ERROR(NestedWalks(builder.library(), walk).Run());
  return walk.GradientsAt(xs);
}

Value ZeroGradient(Value value, DType type) {
  if (value.type() != DType::kResource) return Apply("ZerosLike", {value});
  return Apply("Fill", {Apply("VariableShape", {value}), value.builder->Scalar(type, 0)});
}

}  // namespace runnel
