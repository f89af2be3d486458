#include "core/graph/function_body.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_set>

#include "core/graph/control_flow.h"
#include "core/graph/list_allowance.h"
#include "core/graph/node_order.h"

namespace runnel {
namespace {

// A function can wrap its attrs in further ones and pass them on, so they could double or deepen
// with each call. Comparing, hashing and destroying attrs walks all of that.
constexpr int kMaxFunctionsInAttrs = 1024;

// Counts the functions in `attrs`, at any depth, that have attrs of their own.
Status CheckFunctionsInAttrs(const AttrMap& attrs) {
  int count = 0;
  std::vector<const AttrMap*> pending = {&attrs};
  const auto add = [&](const FunctionValue& function) {
    if (!function.attrs.empty()) pending.push_back(&function.attrs);
  };
  while (!pending.empty()) {
    RN_REQUIRE(count++ <= kMaxFunctionsInAttrs, "its attrs hold more than ", kMaxFunctionsInAttrs,
               " functions that have attrs themselves");
    const AttrMap& next = *pending.back();
    pending.pop_back();
    for (const auto& [unused, value] : next) {
      add(value.AsFunction());
      std::ranges::for_each(value.AsFunctions(), add);
    }
  }
  return OkStatus();
}

AttrMap Substitute(const AttrMap& attrs, const AttrMap& bindings);

// A placeholder that has no binding stays, and is refused where its node needs a value.
AttrValue Substitute(const AttrValue& value, const AttrMap& bindings) {
  if (value.kind() == AttrKind::kPlaceholder) {
    const AttrValue* bound = bindings.Find(value.AsString());
    return bound != nullptr ? *bound : value;
  }
  if (value.kind() != AttrKind::kFunction) return value;
  if (!value.is_list()) {
    return FunctionValue{value.AsFunction().name, Substitute(value.AsFunction().attrs, bindings)};
  }
  std::vector<FunctionValue> functions = value.AsFunctions();
  for (FunctionValue& function : functions) function.attrs = Substitute(function.attrs, bindings);
  return functions;
}

AttrMap Substitute(const AttrMap& attrs, const AttrMap& bindings) {
  std::vector<AttrMap::Entry> entries;
  entries.reserve(attrs.size());
  for (const auto& [name, value] : attrs) entries.emplace_back(name, Substitute(value, bindings));
  return AttrMap(std::move(entries));
}

std::string_view SourceName(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

class Instantiation {
 public:
  Instantiation(const FunctionLibrary& library, AttrMap attrs, FunctionBody& body)
      : library_(library), attrs_(std::move(attrs)), body_(body) {
    if (body.function != nullptr) lists_.emplace(body.function->def.nodes);
  }

  Status Build(const Op& op) {
    RN_RETURN_IF_ERROR(CompleteAttrs(op.signature, attrs_));
    RN_RETURN_IF_ERROR(AddArguments(op.signature));
    if (body_.function == nullptr) return AddSingleOp(op);
    RN_RETURN_IF_ERROR(CheckFunctionsInAttrs(attrs_));
    RN_RETURN_IF_ERROR(AddNodes(body_.function->def.nodes));
    return FindResults(body_.function->def);
  }

 private:
  // An edge whose source had not been added when its consumer was.
  struct BackEdge {
    Node* consumer;
    int input_index;
    std::string_view source;
  };

  Status AddArguments(const Signature& signature) {
    RN_ASSIGN_OR_RETURN(const Op* placeholder, FindOp("Placeholder"));
    RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes(signature.inputs, attrs_));
    if (lists_) RN_RETURN_IF_ERROR(lists_->Take(signature.name, std::ssize(types)));
    for (const ArgSpec& arg : signature.inputs) {
      std::vector<Output>& tensors = arguments_[arg.name];
      RN_REQUIRE(tensors.empty(), "two arguments are named '", arg.name, "'");
      for (int i = 0; i < arg.Length(attrs_); ++i) {
        RN_ASSIGN_OR_RETURN(
            Node * node,
            body_.graph.AddNode({.name = arg.is_list() ? StrCat(arg.name, "_", i) : arg.name,
                                 .op = placeholder,
                                 .attrs = {{"dtype", BaseType(types[body_.arguments.size()])}}}));
        body_.arguments.push_back(node);
        tensors.push_back({node, 0});
      }
    }
    return OkStatus();
  }

  Status AddSingleOp(const Op& op) {
    NodeSpec spec{.name = op.name(), .op = &op, .attrs = attrs_};
    for (Node* argument : body_.arguments) spec.inputs.push_back({argument, 0});
    RN_ASSIGN_OR_RETURN(Node * node, body_.graph.AddNode(std::move(spec)));
    for (int i = 0; i < node->num_outputs(); ++i) body_.results.push_back({node, i});
    body_.control_results.push_back(node);
    return OkStatus();
  }

  Status AddNodes(const std::vector<NodeDef>& defs) {
    const int count = static_cast<int>(defs.size());
    std::unordered_map<std::string_view, int> positions(count);
    for (int i = 0; i < count; ++i) positions.emplace(defs[i].name, i);
    std::vector<Dependency> dependencies;
    for (int i = 0; i < count; ++i) {
      const bool is_merge = IsMerge(defs[i].op);
      for (const std::string& input : defs[i].inputs) {
        const auto source = positions.find(SourceName(input));
        if (source == positions.end()) continue;
        if (is_merge && IsNextIteration(defs[source->second].op) && !input.starts_with('^')) {
          back_edge_sources_.insert(input);
        } else {
          dependencies.emplace_back(source->second, i);
        }
      }
    }
    const std::vector<int> order = TopologicalOrder(count, dependencies);
    RN_REQUIRE(std::ssize(order) == count, "its nodes form a cycle");
    for (const int i : order) RN_RETURN_IF_ERROR(AddNode(defs[i]));
    for (const BackEdge& edge : back_edges_) {
      std::vector<Output> source;
      RN_RETURN_IF_ERROR(Resolve(edge.source, source));
      RN_REQUIRE(source.size() == 1, "the back edge '", edge.source,
                 "' must be one tensor, but is ", source.size());
      RN_RETURN_IF_ERROR(body_.graph.SetInput(edge.consumer, edge.input_index, source[0]));
    }
    return OkStatus();
  }

  Status AddNode(const NodeDef& def) {
    NodeSpec spec{.name = def.name, .attrs = Substitute(def.attrs, attrs_), .device = def.device};
    for (const auto& [name, value] : spec.attrs) {
      RN_REQUIRE(value.kind() != AttrKind::kPlaceholder, "attr '", name, "' of node '", def.name,
                 "' refers to ", value, ", which the call does not give");
    }
    RN_ASSIGN_OR_RETURN(spec.op, library_.FindOpOrFunction(def.op));
    const size_t first_back_edge = back_edges_.size();
    for (const std::string& input : def.inputs) {
      if (input.starts_with('^')) {
        RN_ASSIGN_OR_RETURN(spec.control_inputs.emplace_back(), FindNode(SourceName(input)));
      } else if (back_edge_sources_.contains(input)) {
        back_edges_.push_back({nullptr, static_cast<int>(spec.inputs.size()), input});
        spec.inputs.emplace_back();
      } else {
        const size_t known = spec.inputs.size();
        RN_RETURN_IF_ERROR(Resolve(input, spec.inputs));
        RN_RETURN_IF_ERROR(lists_->Take(input, static_cast<int64_t>(spec.inputs.size() - known)));
      }
    }
    RN_ASSIGN_OR_RETURN(Node * node, body_.graph.AddNode(std::move(spec)));
    for (BackEdge& edge : std::span(back_edges_).subspan(first_back_edge)) edge.consumer = node;
    return lists_->Take(def.name, node->num_outputs());
  }

  StatusOr<Node*> FindNode(std::string_view name) const {
    Node* node = body_.graph.FindNode(name);
    RN_REQUIRE(node != nullptr, "it has no node or argument '", name, "'");
    return node;
  }

  // Appends the tensors of "argument", "argument:i", "node:output" or "node:output:i".
  Status Resolve(std::string_view reference, std::vector<Output>& tensors) const {
    const std::string_view name = SourceName(reference);
    std::string_view rest = reference.substr(std::min(reference.size(), name.size() + 1));
    const auto argument = arguments_.find(name);
    Node* node = nullptr;
    ArgRange range;
    if (argument != arguments_.end()) {
      range.length = static_cast<int>(argument->second.size());
    } else {
      RN_ASSIGN_OR_RETURN(node, FindNode(name));
      const std::string_view output = rest.substr(0, rest.find(':'));
      const auto found = FindArg(node->op().signature.outputs, node->attrs(), output);
      RN_REQUIRE(found, "'", reference, "' names no output of ", node->op_name());
      range = *found;
      rest.remove_prefix(std::min(rest.size(), output.size() + 1));
    }
    if (!rest.empty()) {
      int index = -1;
      std::from_chars(rest.data(), rest.data() + rest.size(), index);
      RN_REQUIRE(index >= 0 && index < range.length, "the index in '", reference,
                 "' is out of range");
      range = {range.start + index, 1};
    }
    for (int i = range.start; i < range.start + range.length; ++i) {
      tensors.push_back(node != nullptr ? Output{node, i} : argument->second[i]);
    }
    return OkStatus();
  }

  Status FindResults(const FunctionDef& def) {
    for (const ArgSpec& output : def.signature.outputs) {
      const auto source = def.results.find(output.name);
      RN_REQUIRE(source != def.results.end(), "nothing gives its output '", output.name, "'");
      RN_RETURN_IF_ERROR(Resolve(source->second, body_.results));
    }
    RN_ASSIGN_OR_RETURN(const std::vector<DType> types, ExpandTypes(def.signature.outputs, attrs_));
    RN_REQUIRE(std::ranges::equal(
                   body_.results, types,
                   [](Output result, DType type) { return BaseType(result.type()) == type; }),
               "its results do not have the declared types ", StrJoin(types));
    for (const auto& [unused, name] : def.control_results) {
      RN_ASSIGN_OR_RETURN(body_.control_results.emplace_back(), FindNode(name));
    }
    return OkStatus();
  }

  const FunctionLibrary& library_;
  AttrMap attrs_;
  FunctionBody& body_;
  std::optional<ListAllowance> lists_;  // Not for a single op, whose caller has all of its inputs.
  std::unordered_map<std::string_view, std::vector<Output>> arguments_;
  std::unordered_set<std::string_view> back_edge_sources_;
  std::vector<BackEdge> back_edges_;
};

}  // namespace

StatusOr<std::unique_ptr<FunctionBody>> InstantiateFunction(const FunctionLibrary& library,
                                                            const FunctionValue& callee) {
  const StatusOr<const Op*> op = library.FindOpOrFunction(callee.name);
  if (!op.ok()) return NotFound("Function ", callee.name, " is not defined.");
  auto body = std::make_unique<FunctionBody>();
  body->function = library.Find(callee.name);
  RN_RETURN_IF_ERROR(WithContext(Instantiation(library, callee.attrs, *body).Build(**op),
                                 "function '", callee.name, "'"));
  return body;
}

}  // namespace runnel
