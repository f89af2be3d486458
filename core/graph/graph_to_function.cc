// Makes a function from a part of a graph.
#include "core/graph/graph_to_function.h"

#include <functional>
#include <map>
#include <unordered_map>

#include "core/graph/node_names.h"

namespace runnel {
namespace {

// The name of an argument matches [a-z][a-z0-9_]*.
std::string ArgumentName(std::string_view node_name) {
  std::string name;
  for (char c : node_name) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    const bool is_letter = c >= 'a' && c <= 'z';
    if (is_letter || !name.empty()) name += is_letter || (c >= '0' && c <= '9') ? c : '_';
  }
  return name.empty() ? "unknown" : name;
}

// The hash covers everything but the function's name, and is the same in every process.
size_t HashOf(const FunctionDef& def) {
  std::string text;
  for (const auto* args : {&def.signature.inputs, &def.signature.outputs}) {
    for (const ArgSpec& arg : *args) text += StrCat(arg.name, ":", arg.type, ",");
    text += ';';
  }
  for (const NodeDef& node : def.nodes) {
    text += StrCat(node.name, "=", node.op, "(", StrJoin(node.inputs), ")", node.device, "#",
                   node.attrs.Hash(), ";");
  }
  for (const auto* results : {&def.results, &def.control_results}) {
    for (const auto& [name, source] : *results) text += StrCat(name, "=", source, ",");
    text += ';';
  }
  return std::hash<std::string>()(text);
}

class Converter {
 public:
  Converter(const Graph& graph, const FunctionOutline& outline)
      : graph_(graph), outline_(outline) {}

  // Outputs are named first, so that they get the names that the caller expects.
  StatusOr<FunctionDef> Run() {
    RN_RETURN_IF_ERROR(DeclareOutputs());
    RN_RETURN_IF_ERROR(DeclareInputs());
    RN_ASSIGN_OR_RETURN(const std::vector<const Node*> body, ChooseBody());
    for (const Node* node : body)
      RN_RETURN_IF_ERROR(WithContext(AddNode(*node), "node '", node->name(), "'"));
    RN_RETURN_IF_ERROR(ConnectResults());
    def_.signature.name =
        outline_.append_hash ? StrCat(outline_.name, "_", HashOf(def_)) : outline_.name;
    return std::move(def_);
  }

 private:
  // Arguments and nodes share one name space.
  std::string TakeName(const std::string& wanted) {
    const auto [entry, is_free] = next_suffix_.try_emplace(wanted, 0);
    if (is_free) return wanted;
    int& suffix = entry->second;
    while (true) {
      std::string name = StrCat(wanted, "_", suffix++);
      if (next_suffix_.try_emplace(name, 0).second) return name;
    }
  }

  Status CheckArgument(Output output, std::string_view role, size_t position) const {
    RN_RETURN_IF_ERROR(WithContext(graph_.CheckOutput(output), role, " ", position));
    RN_REQUIRE(!IsRef(output.type()), role, " ", position, " (", output,
               ") is a reference, which a function cannot take or give");
    return OkStatus();
  }

  Status DeclareOutputs() {
    for (size_t i = 0; i < outline_.outputs.size(); ++i) {
      const Output output = outline_.outputs[i];
      RN_RETURN_IF_ERROR(CheckArgument(output, "output", i));
      const bool is_named = !outline_.output_names.empty();
      const std::string wanted =
          is_named ? outline_.output_names[i] : ArgumentName(output.node->name());
      def_.signature.outputs.push_back({.name = TakeName(wanted), .type = output.type()});
      RN_REQUIRE(!is_named || def_.signature.outputs.back().name == wanted,
                 "two outputs are named '", wanted, "'");
    }
    return OkStatus();
  }

  Status DeclareInputs() {
    for (size_t i = 0; i < outline_.inputs.size(); ++i) {
      const Output input = outline_.inputs[i];
      RN_RETURN_IF_ERROR(CheckArgument(input, "input", i));
      const std::string name = TakeName(ArgumentName(input.node->name()));
      RN_REQUIRE(arguments_.try_emplace({input.node->id(), input.index}, name).second, input,
                 " is listed twice among the inputs");
      arguments_.try_emplace({input.node->id(), kControlIndex}, name);
      def_.signature.inputs.push_back({.name = name, .type = input.type()});
    }
    return OkStatus();
  }

  const std::string* FindArgument(const Node* node, int index) const {
    const auto found = arguments_.find({node->id(), index});
    return found != arguments_.end() ? &found->second : nullptr;
  }

  // Also names the nodes.
  StatusOr<std::vector<const Node*>> ChooseBody() {
    std::vector<const Node*> body;
    const auto add = [&](const Node* node) {
      if (node_names_.contains(node)) return;
      node_names_.emplace(node, TakeName(node->name()));
      body.push_back(node);
    };
    for (const Node* node : outline_.body.value_or(std::span<Node* const>())) {
      RN_RETURN_IF_ERROR(WithContext(graph_.CheckNode(node), "the body"));
      add(node);
    }
    for (int id = 0; !outline_.body && id < graph_.num_nodes(); ++id) {
      const Node* node = graph_.node(id);
      const bool gives_input = FindArgument(node, kControlIndex) != nullptr;
      RN_REQUIRE(!gives_input || node->num_outputs() == 1, "node '", node->name(),
                 "' gives an input but has ", node->num_outputs(),
                 " outputs, so the body has to be listed");
      if (!gives_input) add(node);
    }
    return body;
  }

  // "argument" or "node:output_name:position".
  StatusOr<std::string> Reference(Output output) const {
    if (const std::string* argument = FindArgument(output.node, output.index)) return *argument;
    const auto name = node_names_.find(output.node);
    RN_REQUIRE(name != node_names_.end(), output, " is neither an input nor in the body");
    const ArgSpec* arg = output.node->op().signature.outputs.data();
    int position = output.index;
    for (; position >= arg->Length(output.node->attrs()); ++arg)
      position -= arg->Length(output.node->attrs());
    return StrCat(name->second, ":", arg->name, ":", position);
  }

  Status AddNode(const Node& node) {
    NodeDef def{.name = node_names_[&node],
                .op = node.op_name(),
                .device = node.device(),
                .attrs = node.stored_attrs(),
                .opaque = node.opaque()};
    for (const Output& input : node.inputs()) {
      RN_ASSIGN_OR_RETURN(def.inputs.emplace_back(), Reference(input));
    }
    for (const Node* source : node.control_inputs()) {
      const auto in_body = node_names_.find(source);
      const std::string* name =
          in_body != node_names_.end() ? &in_body->second : FindArgument(source, kControlIndex);
      RN_REQUIRE(name != nullptr, "it waits for '", source->name(),
                 "', which is neither an input nor in the body");
      def.inputs.push_back(FormatTensorName(*name, kControlIndex));
    }
    def_.nodes.push_back(std::move(def));
    def_.signature.is_stateful |= node.op().signature.is_stateful;
    return DeclareAttrs(node);
  }

  Status DeclareAttrs(const Node& node) {
    for (const auto& [name, value] : node.stored_attrs()) {
      if (value.kind() != AttrKind::kPlaceholder ||
          def_.signature.FindAttr(value.AsString()) != nullptr)
        continue;
      const AttrSpec* spec = node.op().signature.FindAttr(name);
      RN_REQUIRE(spec != nullptr, "attr '", name, "' is a placeholder, but ", node.op_name(),
                 " does not declare its type");
      def_.signature.attrs.push_back(
          {.name = value.AsString(), .kind = spec->kind, .is_list = spec->is_list});
    }
    return OkStatus();
  }

  Status ConnectResults() {
    for (size_t i = 0; i < outline_.outputs.size(); ++i) {
      RN_ASSIGN_OR_RETURN(def_.results[def_.signature.outputs[i].name],
                          Reference(outline_.outputs[i]));
    }
    for (size_t i = 0; i < outline_.control_outputs.size(); ++i) {
      const Node* node = outline_.control_outputs[i];
      RN_RETURN_IF_ERROR(WithContext(graph_.CheckNode(node), "control output ", i));
      RN_REQUIRE(node_names_.contains(node), "the control output '", node->name(),
                 "' is not in the body");
      const std::string& name =
          outline_.control_output_names.empty() ? node->name() : outline_.control_output_names[i];
      RN_REQUIRE(def_.control_results.emplace(name, node_names_[node]).second,
                 "two control outputs are named '", name, "'");
    }
    for (const auto& [name, unused] : def_.control_results)
      def_.signature.control_outputs.push_back(name);
    return OkStatus();
  }

  const Graph& graph_;
  const FunctionOutline& outline_;
  FunctionDef def_;
  std::unordered_map<std::string, int> next_suffix_;  // Has every name in use.
  // By node id and output. Under kControlIndex, a node's first argument.
  std::map<std::pair<int, int>, std::string> arguments_;
  std::unordered_map<const Node*, std::string> node_names_;
};

}  // namespace

StatusOr<FunctionDef> GraphToFunction(const Graph& graph, const FunctionOutline& outline) {
  StatusOr<FunctionDef> def = Converter(graph, outline).Run();
  if (!def.ok()) return WithContext(def.status(), "function '", outline.name, "'");
  return def;
}

}  // namespace runnel
