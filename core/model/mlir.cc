#include "core/model/mlir.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "absl/strings/ascii.h"
#include "core/graph/control_flow.h"
#include "core/graph/function_body.h"
#include "core/graph/import.h"
#include "core/model/mlir_values.h"

namespace runnel {
namespace {

constexpr const char* kControlType = "!tf_executor.control";
constexpr const char* kTokenType = "!tf_executor.token";

// A recursive function can pass itself ever larger attrs.
constexpr size_t kMaxInstances = 256;

using Strings = std::vector<std::string>;
using Attributes = std::map<std::string, std::string>;

// As it is if that needs no quotes.
std::string Identifier(std::string_view name) {
  const bool is_bare =
      !name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, [](char letter) {
        return absl::ascii_isalnum(letter) || letter == '_';
      });
  return is_bare ? std::string(name) : MlirString(name);
}

std::string Dictionary(const Attributes& attributes) {
  Strings entries;
  for (const auto& [name, value] : attributes) entries.push_back(Identifier(name) + " = " + value);
  return entries.empty() ? "" : StrCat(" {", StrJoin(entries), "}");
}

// MLIR's functions have fixed types, so one is written for each choice of a function's attrs.
class Symbols {
 public:
  struct Instance {
    FunctionValue function;
    std::string symbol;
  };

  explicit Symbols(const FunctionLibrary& library) : library_(library) {}

  std::string Of(const FunctionValue& callee) {
    const auto function = library_.Find(callee.name);
    if (function == nullptr) return "@" + Identifier(callee.name);
    FunctionValue wanted{callee.name};
    for (const AttrSpec& spec : function->def.signature.attrs) {
      if (callee.attrs.Has(spec.name)) wanted.attrs.Set(spec.name, callee.attrs[spec.name]);
    }
    std::vector<const Instance*>& known = by_name_[callee.name];
    for (const Instance* instance : known) {
      if (instance->function == wanted) return instance->symbol;
    }
    if (known.size() >= kMaxInstances) {
      throw StatusException(InvalidArgument("function '", callee.name,
                                            "' is called with more than ", kMaxInstances,
                                            " different sets of attrs"));
    }
    std::string name = callee.name;
    for (int suffix = 1; !taken_.insert(name).second; ++suffix)
      name = StrCat(callee.name, "_", suffix);
    known.push_back(&instances_.emplace_back(Instance{std::move(wanted), "@" + Identifier(name)}));
    return known.back()->symbol;
  }

  // Grows as symbols are asked for.
  const std::deque<Instance>& instances() const { return instances_; }
  const FunctionLibrary& library() const { return library_; }

 private:
  const FunctionLibrary& library_;
  std::deque<Instance> instances_;
  std::unordered_map<std::string, std::vector<const Instance*>> by_name_;
  std::unordered_set<std::string> taken_ = {"main"};
};

// The dialect wants to know what a variable or a new list holds.
std::string DeclaredType(const Node& node, DType type) {
  const AttrMap& attrs = node.attrs();
  const std::string& op = node.op_name();
  const std::string element = MlirElementType(type);
  const auto holding = [&](DType held, const PartialShape& shape) {
    return MlirTensorType(StrCat(element, "<", MlirTensorType(MlirElementType(held), shape), ">"),
                          PartialShape::Scalar());
  };
  if (op == "VarHandleOp") return holding(attrs["dtype"].AsType(), attrs["shape"].AsShape());
  if (op == "EmptyTensorList" || op == "TensorListReserve")
    return holding(attrs["element_dtype"].AsType(), {});
  if (op == "Const") return MlirTensorType(element, attrs["value"].AsTensor().shape());
  const bool is_declared = op == "Placeholder" || op == "VariableV2";
  return MlirTensorType(element, is_declared ? attrs["shape"].AsShape() : PartialShape());
}

// The tf_executor op that stands for a node, or nothing if it goes in an island.
std::string_view ExecutorOpOf(std::string_view op) {
  if (IsSwitch(op)) return "Switch";
  if (IsMerge(op)) return "Merge";
  if (IsEnter(op)) return "Enter";
  if (IsExit(op)) return "Exit";
  return op == "LoopCond" || op == "ControlTrigger" ? op : "";
}

// Where an op has several lists, MLIR cannot tell from their total how long each is.
void AddSegmentSizes(const char* name, std::span<const ArgSpec> arguments, const AttrMap& attrs,
                     Attributes& attributes) {
  if (std::ranges::count_if(arguments, &ArgSpec::is_list) < 2) return;
  std::vector<int> sizes;
  for (const ArgSpec& argument : arguments) sizes.push_back(argument.Length(attrs));
  attributes[name] = StrCat("array<i32: ", StrJoin(sizes), ">");
}

// Writes one func.func.
class FunctionWriter {
 public:
  FunctionWriter(const Graph& graph, std::span<Node* const> arguments, Symbols& symbols,
                 std::string& out)
      : graph_(graph),
        arguments_(arguments),
        symbols_(symbols),
        out_(out),
        is_argument_(graph.num_nodes()),
        types_(graph.num_nodes()) {
    for (const Node* argument : arguments) is_argument_[argument->id()] = true;
    for (int id = 0; id < graph.num_nodes(); ++id) {
      const Node& node = *graph.node(id);
      for (const DType type : node.output_types()) {
        // The two halves of a back edge have to agree exactly.
        const bool copies_type = IsNextIteration(node.op_name()) && node.input(0).node->id() < id;
        types_[id].push_back(copies_type ? TypeOf(node.input(0)) : DeclaredType(node, type));
      }
    }
  }

  void Write(std::string_view header, std::span<const Output> results,
             std::span<Node* const> control_results) {
    Strings parameters;
    for (Node* argument : arguments_)
      parameters.push_back(StrCat(NameOf({argument, 0}), ": ", TypeOf({argument, 0})));
    const Operands returned = OperandsOf(results, {});
    out_ +=
        StrCat("  func.func ", header, "(", StrJoin(parameters), ") -> (", StrJoin(returned.types),
               ") {\n    ", results.empty() ? "" : StrCat("%results:", results.size(), " = "),
               "tf_executor.graph {\n");
    for (int id = 0; id < graph_.num_nodes(); ++id) {
      if (IsNextIteration(graph_.node(id)->op_name())) WriteLoopSource(*graph_.node(id));
    }
    for (int id = 0; id < graph_.num_nodes(); ++id) {
      if (!is_argument_[id]) WriteNode(*graph_.node(id));
    }
    out_ += StrCat("      tf_executor.fetch", OperandsOf(results, control_results).Typed(),
                   "\n    }\n");
    Operands passed{.types = returned.types};
    for (size_t i = 0; i < results.size(); ++i) passed.names.push_back(StrCat("%results#", i));
    out_ += StrCat("    func.return", passed.Typed(), "\n  }\n");
  }

 private:
  struct Operands {
    Strings names;
    Strings types;

    std::string Typed() const {
      return names.empty() ? "" : StrCat(" ", StrJoin(names), " : ", StrJoin(types));
    }
  };

  const std::string& TypeOf(Output output) const { return types_[output.node->id()][output.index]; }

  static std::string NameOf(Output output) {
    const std::string name = StrCat("%v", output.node->id());
    return output.node->num_outputs() == 1 ? name : StrCat(name, "#", output.index);
  }

  // What a node defines, but for its control token.
  static std::string ValuesOf(const Node& node) {
    if (node.num_outputs() == 0) return "";
    return StrCat("%v", node.id(), node.num_outputs() > 1 ? StrCat(":", node.num_outputs()) : "",
                  ", ");
  }

  // A function's arguments are always ready, and have no control token.
  Operands OperandsOf(std::span<const Output> values, std::span<Node* const> controls) const {
    Operands operands;
    for (const Output& value : values) {
      operands.names.push_back(NameOf(value));
      operands.types.push_back(TypeOf(value));
    }
    for (const Node* control : controls) {
      if (is_argument_[control->id()]) continue;
      operands.names.push_back(StrCat("%c", control->id()));
      operands.types.emplace_back(kControlType);
    }
    return operands;
  }

  Attributes AttributesOf(const Node& node) const {
    Attributes attributes;
    const auto symbol_of = [&](const FunctionValue& function) { return symbols_.Of(function); };
    for (const auto& [name, value] : node.stored_attrs()) {
      if (!name.empty() && name != "_output_shapes")
        attributes[name] = MlirAttribute(value, symbol_of);
    }
    if (!node.device().empty()) attributes["device"] = MlirString(node.device());
    return attributes;
  }

  // In MLIR's generic form, which ends the line.
  void WriteOp(std::string_view op, const Operands& operands, const Attributes& attributes,
               const Strings& result_types, const Node& node) {
    out_ += StrCat(MlirString(op), "(", StrJoin(operands.names), ")", Dictionary(attributes),
                   " : (", StrJoin(operands.types), ") -> (", StrJoin(result_types), ") loc(",
                   MlirString(node.name()), ")\n");
  }

  void WriteLoopSource(const Node& node) {
    out_ += StrCat("      ", ValuesOf(node), "%t", node.id(), ", %c", node.id(), " = ");
    WriteOp("tf_executor.NextIteration.Source", {}, {},
            {types_[node.id()][0], kTokenType, kControlType}, node);
  }

  void WriteNode(const Node& node) {
    const std::string_view op = ExecutorOpOf(node.op_name());
    if (op.empty() && !IsNextIteration(node.op_name())) return WriteIsland(node);
    out_ += "      ";
    Operands operands = OperandsOf(node.inputs(), node.control_inputs());
    if (IsNextIteration(node.op_name())) {
      operands.names.insert(operands.names.begin(), StrCat("%t", node.id()));
      operands.types.insert(operands.types.begin(), kTokenType);
      return WriteOp("tf_executor.NextIteration.Sink", operands, AttributesOf(node), {}, node);
    }
    out_ += StrCat(ValuesOf(node), "%c", node.id(), " = ");
    Strings result_types = types_[node.id()];
    result_types.emplace_back(kControlType);
    WriteOp(StrCat("tf_executor.", op), operands, AttributesOf(node), result_types, node);
  }

  // It waits for the node's control inputs.
  void BeginIsland(std::string_view results, const Node& node) {
    const Strings controls = OperandsOf({}, node.control_inputs()).names;
    out_ += StrCat("      ", results, " = tf_executor.island",
                   controls.empty() ? "" : StrCat("(", StrJoin(controls), ")"), " wraps ");
  }

  // Some of the dialect's ops infer a reference from a reference, so those are read first.
  Operands WriteReads(const Node& node) {
    Operands operands = OperandsOf(node.inputs(), {});
    for (int i = 0; i < node.num_inputs() && node.op_name() != "Identity"; ++i) {
      if (!IsRef(node.input(i).type()) || IsRef(node.input_types()[i])) continue;
      const std::string name = StrCat("%r", node.id(), "_", i);
      const std::string type = MlirTensorType(MlirElementType(node.input_types()[i]));
      BeginIsland(StrCat(name, ", ", name, "_done"), node);
      WriteOp("tf.Identity", OperandsOf(node.inputs().subspan(i, 1), {}), {}, {type}, node);
      operands.names[i] = name;
      operands.types[i] = type;
    }
    return operands;
  }

  void WriteIsland(const Node& node) {
    const Operands operands = WriteReads(node);
    BeginIsland(StrCat(ValuesOf(node), "%c", node.id()), node);
    Attributes attributes = AttributesOf(node);
    std::string_view op = node.op_name();
    constexpr std::string_view kStateless = "Stateless";
    const std::string_view stem = op.substr(op.starts_with(kStateless) ? kStateless.size() : 0);
    if (symbols_.library().Find(op) != nullptr) {
      attributes["f"] = symbols_.Of({node.op_name(), node.attrs()});
      op = "LegacyCall";
    } else if (stem == "If" || stem == "While" || stem == "Case") {
      attributes["is_stateless"] = StrCat(stem != op);
      op = stem;
    } else {
      const Signature& signature = node.op().signature;
      AddSegmentSizes("operandSegmentSizes", signature.inputs, node.attrs(), attributes);
      AddSegmentSizes("resultSegmentSizes", signature.outputs, node.attrs(), attributes);
    }
    WriteOp(StrCat("tf.", op), operands, attributes, types_[node.id()], node);
  }

  const Graph& graph_;
  const std::span<Node* const> arguments_;
  Symbols& symbols_;
  std::string& out_;
  // By node id.
  std::vector<bool> is_argument_;
  std::vector<Strings> types_;
};

}  // namespace

StatusOr<std::string> GraphAsMlir(GraphDef graph) {
  const VersionDef& versions = graph.versions;
  Strings bad_consumers;
  for (const int version : versions.bad_consumers)
    bad_consumers.push_back(StrCat(version, " : i32"));
  std::string text = StrCat("module attributes {tf.versions = {bad_consumers = [",
                            StrJoin(bad_consumers), "], min_consumer = ", versions.min_consumer,
                            " : i32, producer = ", versions.producer, " : i32}} {\n");
  Graph imported;
  RN_RETURN_IF_ERROR(
      ImportGraphDef(std::move(graph), {.validate_colocation = false}, imported).status());

  Symbols symbols(imported.library());
  FunctionWriter(imported, {}, symbols, text).Write("@main", {}, {});
  for (size_t i = 0; i < symbols.instances().size(); ++i) {
    const Symbols::Instance& instance = symbols.instances()[i];
    RN_ASSIGN_OR_RETURN(const auto body,
                        InstantiateFunction(imported.library(), instance.function));
    FunctionWriter(body->graph, body->arguments, symbols, text)
        .Write("private " + instance.symbol, body->results, body->control_results);
  }
  text += "}\n";
  return text;
}

}  // namespace runnel
