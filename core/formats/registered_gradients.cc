// Only a few fields of the object graph matter, so they are read straight from the wire format.
#include "core/formats/registered_gradients.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/formats/wire.h"
#include "core/graph/registered_gradient.h"

namespace runnel {
namespace {

// A serialized message. Whatever follows a malformed field counts as absent.
class Message {
 public:
  explicit Message(std::string_view bytes = {}) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }

  std::vector<Message> All(uint64_t number) const {
    std::vector<Message> found;
    wire::Field field;
    for (std::string_view rest = bytes_; wire::ReadField(rest, field);) {
      if (field.number == number) found.emplace_back(field.bytes);
    }
    return found;
  }
  bool Has(uint64_t number) const { return !All(number).empty(); }
  // Empty if absent.
  Message Get(uint64_t number) const {
    const std::vector<Message> found = All(number);
    return found.empty() ? Message() : found.back();
  }
  // Packed or not.
  std::vector<uint64_t> Ints(uint64_t number) const {
    std::vector<uint64_t> ints;
    for (Message part : All(number)) {
      for (uint64_t value = 0; wire::ReadVarint(part.bytes_, value);) ints.push_back(value);
    }
    return ints;
  }
  uint64_t Int(uint64_t number) const {
    const std::vector<uint64_t> ints = Ints(number);
    return ints.empty() ? 0 : ints.back();
  }

 private:
  std::string_view bytes_;
};

// The numbers of the fields, by message.
namespace field {
constexpr int kKey = 1, kValue = 2;                                // An entry of a map.
constexpr int kGraph = 2, kSaver = 3, kObjectGraph = 7;            // MetaGraphDef.
constexpr int kRestoreOp = 3;                                      // SaverDef.
constexpr int kLibrary = 2;                                        // GraphDef.
constexpr int kRegisteredGradients = 3;                            // FunctionDefLibrary.
constexpr int kGradientFunction = 1, kGradientName = 2;            // RegisteredGradient.
constexpr int kObjects = 1, kConcreteFunctions = 2;                // SavedObjectGraph.
constexpr int kBoundInputs = 2, kOutputSignature = 4;              // SavedConcreteFunction.
constexpr int kChildren = 1, kVariable = 7, kConstant = 9;         // SavedObject.
constexpr int kCapturedTensor = 12;                                // SavedObject.
constexpr int kChildId = 1, kChildName = 2;                        // ObjectReference.
constexpr int kOperation = 1;                                      // SavedConstant.
constexpr int kTensorName = 1, kTensorFunction = 2;                // CapturedTensor.
constexpr int kNone = 1, kTypeSpec = 34, kList = 51, kTuple = 52;  // StructuredValue.
constexpr int kItems = 1;                                          // ListValue and TupleValue.
constexpr int kSpecClass = 1, kSpecState = 2;                      // TypeSpecProto.
}  // namespace field

// The items of a StructuredValue that is a list or a tuple. Anything else is its own only item.
std::vector<Message> ItemsOf(Message value) {
  for (const int kind : {field::kList, field::kTuple}) {
    if (value.Has(kind)) return value.Get(kind).All(field::kItems);
  }
  return {value};
}

// How many tensors a gradient that a StructuredValue describes is made of; -1 if that is unknown.
int64_t TensorsIn(Message gradient) {
  constexpr uint64_t kIndexedSlices = 2;
  constexpr size_t kDenseShapeType = 3;  // Its position in the state of an IndexedSlicesSpec.
  if (gradient.Has(field::kNone)) return 0;
  if (!gradient.Has(field::kTypeSpec)) return 1;
  const Message spec = gradient.Get(field::kTypeSpec);
  const std::vector<Message> state = ItemsOf(spec.Get(field::kSpecState));
  if (spec.Int(field::kSpecClass) != kIndexedSlices || state.size() <= kDenseShapeType) return -1;
  return state[kDenseShapeType].Has(field::kNone) ? 2 : 3;
}

using Functions = std::unordered_map<std::string_view, const FunctionDef*>;

// The graph's variables by their keys in the checkpoint. Names do not identify variables, but the
// function that restores them assigns each from the tensor of its key.
std::map<std::string, std::string, std::less<>> VariablesByKey(const GraphDef& graph,
                                                               const Functions& functions,
                                                               std::string_view restore_op) {
  const auto call = std::ranges::find(graph.nodes, restore_op, &NodeDef::name);
  if (call == graph.nodes.end()) return {};
  const auto function = functions.find(call->attrs["f"].AsFunction().name);
  if (function == functions.end()) return {};
  std::unordered_map<std::string_view, std::string_view> passed;  // By the argument's name.
  const std::vector<ArgSpec>& arguments = function->second->signature.inputs;
  for (size_t i = 0; i < std::min(arguments.size(), call->inputs.size()); ++i)
    passed.emplace(arguments[i].name, call->inputs[i]);
  std::unordered_map<std::string_view, const NodeDef*> nodes;
  for (const NodeDef& node : function->second->nodes) nodes.emplace(node.name, &node);
  // Null unless `node` exists and that input of it comes from such an op.
  const auto source = [&](const NodeDef* node, size_t index, std::string_view op) {
    if (node == nullptr || index >= node->inputs.size())
      return static_cast<const NodeDef*>(nullptr);
    const std::string_view input = node->inputs[index];
    const auto found = nodes.find(input.substr(0, input.find(':')));
    return found != nodes.end() && found->second->op == op ? found->second : nullptr;
  };

  std::map<std::string, std::string, std::less<>> variables;
  for (const NodeDef& assign : function->second->nodes) {
    const NodeDef* value =
        assign.op == "AssignVariableOp" ? source(&assign, 1, "Identity") : nullptr;
    const NodeDef* names = source(source(value, 0, "RestoreV2"), 1, "Const");
    if (names == nullptr || !passed.contains(assign.inputs[0])) continue;
    const Tensor& keys = names->attrs["value"].AsTensor();
    const std::string_view restored = value->inputs[0];
    uint32_t index = 0;
    if (absl::SimpleAtoi(restored.substr(restored.rfind(':') + 1), &index) &&
        keys.dtype() == DType::kString && index < keys.num_elements()) {
      variables.emplace(keys.data<TString>()[index], passed[assign.inputs[0]]);
    }
  }
  return variables;
}

class GradientReader {
 public:
  GradientReader(const GraphDef& graph, Message object_graph, std::string_view restore_op,
                 int64_t budget)
      : objects_(object_graph.All(field::kObjects)), budget_(budget) {
    for (const FunctionDef& function : graph.functions) {
      functions_.emplace(function.signature.name, &function);
      for (const NodeDef& node : function.nodes) {
        const std::string_view name = GradientNameOf(node.op, node.attrs);
        if (!name.empty()) users_[name].insert(function.signature.name);
      }
    }
    for (const Message entry : object_graph.All(field::kConcreteFunctions))
      NoteConcreteFunction(entry.Get(field::kKey).bytes(), entry.Get(field::kValue));
    FindParents();
    variables_ = VariablesByKey(graph, functions_, restore_op);
  }

  std::optional<RegisteredGradient> Read(Message registration) {
    RegisteredGradient gradient{std::string(registration.Get(field::kGradientName).bytes()),
                                std::string(registration.Get(field::kGradientFunction).bytes())};
    if (gradient.name.empty() || !functions_.contains(gradient.function)) return std::nullopt;
    const auto concrete = concrete_functions_.find(gradient.function);
    if (concrete == concrete_functions_.end()) return gradient;
    if (!Spend(concrete->second.bytes().size())) return std::nullopt;
    for (const Message item : ItemsOf(concrete->second.Get(field::kOutputSignature)))
      gradient.result_counts.push_back(TensorsIn(item));
    for (const uint64_t id : concrete->second.Ints(field::kBoundInputs)) {
      if (id >= objects_.size() || !Spend(objects_[id].bytes().size())) return std::nullopt;
      gradient.captures.push_back(PlacesOf(id, gradient.name));
    }
    return gradient;
  }

 private:
  struct Edge {
    uint64_t parent = 0;
    std::string_view name;
  };
  struct Argument {
    std::string_view function;
    std::string_view name;
  };

  // Says whether the budget has sufficed.
  bool Spend(size_t bytes) { return (budget_ -= static_cast<int64_t>(bytes)) >= 0; }

  // The objects that a function is bound to are its last arguments.
  void NoteConcreteFunction(std::string_view name, Message concrete) {
    const auto function = functions_.find(name);
    if (function == functions_.end()) return;
    concrete_functions_.emplace(name, concrete);
    const std::vector<ArgSpec>& arguments = function->second->signature.inputs;
    const std::vector<uint64_t> ids = concrete.Ints(field::kBoundInputs);
    for (size_t i = 0; ids.size() <= arguments.size() && i < ids.size(); ++i)
      arguments_[ids[i]].push_back({name, arguments[arguments.size() - ids.size() + i].name});
  }

  // A checkpoint names an object by the first path to it that a breadth-first search finds.
  void FindParents() {
    std::vector<uint64_t> found(objects_.empty() ? 0 : 1);
    for (size_t next = 0; next < found.size(); ++next) {
      for (const Message child : objects_[found[next]].All(field::kChildren)) {
        const uint64_t id = child.Int(field::kChildId);
        const Edge edge{found[next], child.Get(field::kChildName).bytes()};
        if (id > 0 && id < objects_.size() && parents_.emplace(id, edge).second)
          found.push_back(id);
      }
    }
  }

  std::string CheckpointKeyOf(uint64_t id) {
    std::vector<std::string> parts = {".ATTRIBUTES/VARIABLE_VALUE"};
    for (auto edge = parents_.find(id); edge != parents_.end();
         edge = parents_.find(edge->second.parent)) {
      parts.push_back(absl::StrReplaceAll(edge->second.name, {{".", ".."}, {"/", ".S"}}));
      Spend(parts.back().size() + 1);
    }
    std::ranges::reverse(parts);
    return StrJoin(parts, "/");
  }

  std::vector<TensorPlace> PlacesOf(uint64_t id, std::string_view gradient_name) {
    const Message object = objects_[id];
    std::vector<TensorPlace> places;
    const auto add = [&](std::string_view function, std::string_view tensor) {
      if (Spend(function.size() + tensor.size() + 1))
        places.push_back({std::string(function), std::string(tensor)});
    };
    if (object.Has(field::kCapturedTensor)) {
      const Message captured = object.Get(field::kCapturedTensor);
      const std::string_view function = captured.Get(field::kTensorFunction).bytes();
      const std::string_view tensor = captured.Get(field::kTensorName).bytes();
      // Functions that use one gradient are versions of one function, with the same nodes.
      const auto users = users_.find(gradient_name);
      if (users == users_.end() || !users->second.contains(function)) {
        add(function, tensor);
      } else {
        for (const std::string_view user : users->second) add(user, tensor);
      }
      return places;
    }
    for (const Argument& argument : arguments_[id]) add(argument.function, argument.name);
    if (object.Has(field::kConstant)) {
      add("", object.Get(field::kConstant).Get(field::kOperation).bytes());
    } else if (object.Has(field::kVariable)) {
      const auto variable = variables_.find(CheckpointKeyOf(id));
      if (variable != variables_.end()) add("", variable->second);
    }
    return places;
  }

  const std::vector<Message> objects_;
  // How many more bytes may be read again or written. Gradients can share their functions and
  // objects, so without it a small file could ask for a vast number of places.
  int64_t budget_;
  Functions functions_;
  std::unordered_map<std::string_view, Message> concrete_functions_;
  // By the name of a gradient, the functions whose nodes have that gradient.
  std::unordered_map<std::string_view, std::set<std::string_view>> users_;
  std::unordered_map<uint64_t, std::vector<Argument>> arguments_;  // By the bound object.
  std::unordered_map<uint64_t, Edge> parents_;
  std::map<std::string, std::string, std::less<>> variables_;
};

}  // namespace

void AddRegisteredGradients(std::string_view graph_def, std::string_view object_graph,
                            std::string_view restore_op, GraphDef& graph) {
  std::vector<Message> registrations;
  for (const Message library : Message(graph_def).All(field::kLibrary))
    std::ranges::copy(library.All(field::kRegisteredGradients), std::back_inserter(registrations));
  if (registrations.empty()) return;
  constexpr int64_t kBudgetPerByte = 16;
  GradientReader reader(graph, Message(object_graph), restore_op,
                        kBudgetPerByte * (std::ssize(graph_def) + std::ssize(object_graph)));
  std::vector<FunctionDef> records;
  for (const Message registration : registrations) {
    if (const auto gradient = reader.Read(registration)) records.push_back(RecordOf(*gradient));
  }
  std::ranges::move(records, std::back_inserter(graph.functions));
}

void AddRegisteredGradients(std::string_view meta_graph_def, GraphDef& graph) {
  const Message meta_graph(meta_graph_def);
  AddRegisteredGradients(meta_graph.Get(field::kGraph).bytes(),
                         meta_graph.Get(field::kObjectGraph).bytes(),
                         meta_graph.Get(field::kSaver).Get(field::kRestoreOp).bytes(), graph);
}

}  // namespace runnel
