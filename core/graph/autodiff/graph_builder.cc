#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

std::vector<Value> GraphBuilder::Wrap(std::span<const Output> outputs) {
  std::vector<Value> values;
  for (const Output& output : outputs) values.push_back(Wrap(output));
  return values;
}

std::vector<Value> GraphBuilder::OutputsOf(Node& node) {
  std::vector<Value> values(node.num_outputs());
  for (int i = 0; i < node.num_outputs(); ++i) values[i] = Wrap({&node, i});
  return values;
}

std::vector<Output> GraphBuilder::Unwrap(std::span<const Value> values) {
  std::vector<Output> outputs;
  for (const Value& value : values) outputs.push_back(Unwrap(value));
  return outputs;
}

bool GraphBuilder::IsStateful(const FunctionValue& function) const {
  const StatusOr<const Op*> op = library_.FindOpOrFunction(function.name);
  return op.ok() && (*op)->signature.is_stateful;
}

std::vector<Value> GraphBuilder::Call(const FunctionValue& function,
                                      const std::vector<Value>& arguments) {
  const StatusOr<const Op*> op = library_.FindOpOrFunction(function.name);
  const StatusOr<std::vector<DType>> types =
      op.ok() ? ExpandTypes((*op)->signature.outputs, function.attrs) : op.status();
  ThrowIfError(types.status());
  return ApplyAll(IsStateful(function) ? "StatefulPartitionedCall" : "PartitionedCall",
                  static_cast<int>(types->size()), arguments, {{"f", function}, {"Tout", *types}});
}

StatusOr<std::vector<Value>> GraphBuilder::Add(const Op& op, std::span<const Value> inputs,
                                               AttrMap attrs) {
  NodeSpec spec{.op = &op, .inputs = Unwrap(inputs), .attrs = std::move(attrs)};
  int& count = name_counts_[&op];
  do {
    spec.name = StrCat(prefix_, "/", op.name(), count > 0 ? StrCat("_", count) : "");
    ++count;
  } while (graph_.FindNode(spec.name) != nullptr);
  RN_ASSIGN_OR_RETURN(Node * node, graph_.AddNode(std::move(spec)));
  RN_RETURN_IF_ERROR(shapes_.Check(*node));
  return OutputsOf(*node);
}

std::optional<Tensor> GraphBuilder::ConstantOf(Value value) {
  const Tensor* constant = shapes_.ValueOf(Unwrap(value));
  return constant != nullptr ? std::optional(*constant) : std::nullopt;
}

std::vector<DType> TypesOf(std::span<const Value> values) {
  std::vector<DType> types;
  for (const Value& value : values) types.push_back(value.type());
  return types;
}

StatusOr<FunctionValue> AddFunction(FunctionLibrary& library, const Graph& graph,
                                    FunctionOutline outline) {
  outline.append_hash = true;
  RN_ASSIGN_OR_RETURN(FunctionDef def, GraphToFunction(graph, outline));
  FunctionValue added{def.signature.name};
  RN_RETURN_IF_ERROR(library.Add(std::make_shared<const Function>(std::move(def))));
  return added;
}

StatusOr<FunctionValue> DefineFunction(
    FunctionLibrary& library, std::string name, std::span<const DType> argument_types,
    FunctionRef<std::vector<Value>(GraphBuilder&, const std::vector<Value>&)> body) {
  Graph graph;
  ShapeRefiner shapes(graph);
  GraphBuilder builder(graph, shapes, library, "body");
  std::vector<Value> arguments;
  for (const DType type : argument_types) arguments.push_back(builder.Placeholder(type));
  const std::vector<Value> results = body(builder, arguments);
  RN_RETURN_IF_ERROR(builder.status());
  return AddFunction(library, graph,
                     {.name = std::move(name),
                      .inputs = GraphBuilder::Unwrap(arguments),
                      .outputs = GraphBuilder::Unwrap(results)});
}

}  // namespace runnel
