// Graphs and functions as files hold them, with edges by name; and the library of a graph's
// functions. `opaque` holds the wire bytes of the fields that are only carried from import to
// export.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/author.h"
#include "core/op/registry.h"

namespace runnel {

struct NodeDef {
  std::string name;
  std::string op;
  // "node", "node:1" or "^node". In a function: "argument", "node:output_name:0" or "^node".
  std::vector<std::string> inputs;
  std::string device;
  AttrMap attrs;
  std::string opaque;
};

struct FunctionDef {
  Signature signature;
  AttrMap attrs;
  std::vector<NodeDef> nodes;
  // From the name of an output to the tensor that gives it, and of a control output to its node.
  std::map<std::string, std::string> results;
  std::map<std::string, std::string> control_results;
  std::string opaque;
};

struct VersionDef {
  int producer = 0;
  int min_consumer = 0;
  std::vector<int> bad_consumers;
};

// The version that TensorFlow 2.19.1 writes.
inline constexpr int kGraphDefVersion = 2129;

struct GraphDef {
  std::vector<NodeDef> nodes;
  std::vector<FunctionDef> functions;
  // Pairs of a function's name and the name of its gradient function.
  std::vector<std::pair<std::string, std::string>> gradients;
  VersionDef versions;
  std::string opaque;
};

// An immutable function, which nodes can apply like an op. Its body is checked when first called.
struct Function {
  explicit Function(FunctionDef definition, Author made_by = Author::kLibrary)
      : def(std::move(definition)), op{.signature = def.signature}, author(made_by) {}

  const FunctionDef def;
  const Op op;
  const Author author;
};

// Registers a function as an op, under a name that FindOp does not know. Every library finds it
// from then on, though none lists it. Thread-safe.
void AddFunctionOp(std::shared_ptr<const Function> function);

// Not thread-safe. Copies share the functions.
class FunctionLibrary {
 public:
  using FunctionMap = std::map<std::string, std::shared_ptr<const Function>, std::less<>>;
  using GradientMap = std::map<std::string, std::string, std::less<>>;

  // Adding an equal function again does nothing. INVALID_ARGUMENT if the name belongs to a
  // different function or to an op.
  Status Add(std::shared_ptr<const Function> function);
  // Whether Add would succeed.
  Status CheckCanAdd(const FunctionDef& def) const;
  // Nodes that apply it stay valid. NOT_FOUND if absent.
  Status Remove(std::string_view name);
  // INVALID_ARGUMENT if `function` has another gradient already.
  Status SetGradient(std::string_view function, std::string_view gradient);

  // Null if absent.
  std::shared_ptr<const Function> Find(std::string_view name) const;
  // Empty if it has none.
  std::string_view GradientOf(std::string_view function) const;
  // A function of this library, or else a registered op.
  StatusOr<const Op*> FindOpOrFunction(std::string_view name) const;

  const FunctionMap& functions() const { return functions_; }
  const GradientMap& gradients() const { return gradients_; }

 private:
  FunctionMap functions_;
  GradientMap gradients_;
  std::vector<std::shared_ptr<const Function>> removed_;
};

}  // namespace runnel
