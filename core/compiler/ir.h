// The form that the compiler's passes work on.
//
// A block is a list of nodes in the order in which they run, so there are no control edges. Only a
// node that waits lets later ones go ahead, as far as the module's Precedence allows.
// Branches and loops are nodes that hold blocks, whose nodes may use any value made earlier further
// out.
//
// TensorFlow 1's dead tensors become tokens: values that are `true` on a live path and absent on a
// dead one. A node with a guard runs only if that token is live.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/compiler/precedence.h"
#include "core/compiler/symbols.h"
#include "core/device/device_set.h"
#include "core/op/registry.h"

namespace runnel::ir {

struct Block;
struct Node;

// A constant, a block's parameter or a node's output.
struct Value {
  int id = 0;
  int index = 0;  // Among its producer's outputs, or its block's parameters.
  DType type = DType::kInvalid;
  int uses = 0;
  // Computed even if unused, for the sake of its errors: it is a target or a control input.
  bool is_required = false;
  // Only its shape is used. Taking that from elsewhere would drop the value, and hide its errors.
  bool is_only_measured = false;
  // All of `elements` is known, and comes from shapes by arithmetic that cannot fail.
  bool is_decided = false;
  PartialShape shape;
  Dims dims;      // Names for the open dimensions. Read them with Symbols::DimsOf.
  Dims elements;  // Empty, or those of a ShapeValue. Read them with ShapeValueOf.
  const Tensor* constant = nullptr;
  Block* block = nullptr;  // Null for a constant.
  Node* producer = nullptr;
  // Users are not told when a value is replaced; they call Resolve.
  Value* replacement = nullptr;
  // A guess that guides placement; null for the host. Only InsertTransfers makes sure.
  Device* likely_device = nullptr;
  // For a handle: the device that its resource asks for, if any.
  const DeviceName* request = nullptr;
};

enum class Kind : uint8_t {
  kOp,
  kCopy,         // Gives its input. With a guard, that is the conjunction of two tokens.
  kSwitch,       // From a predicate to the tokens for false and for true.
  kMerge,        // From (token, value) pairs to the first live value and its position.
  kRequireLive,  // Fails with `error` if its token is dead.
  kFail,         // Fails with `error`.
  kIf,           // Runs block 0 if its input is true, else block 1, and gives that block's results.
  kCase,         // The same, by index.
  kLoop,         // Inputs are the first values of the carried parameters, and outputs the last.
  kCall,         // Calls the function number `callee`.
};

// A loop's blocks. The condition holds the carried parameters, which the body sees too, and the
// body's results are their next values. The set-up runs once, before the first iteration.
inline constexpr int kLoopCondition = 0;
inline constexpr int kLoopSetup = 1;
inline constexpr int kLoopBody = 2;

// Where a node could run instead, because its result does not change.
enum class Invariance : uint8_t { kNone, kLoop, kProgram };

// The graph node that a node stands for. The strings outlive the module.
struct Origin {
  std::string_view call_path;  // Empty, or ends in '/'.
  std::string_view node_name;
  std::string_view op_name;
  const DeviceName* request = nullptr;  // Null if it asks for no device.
  const runnel::Node* node = nullptr;
  const FunctionLibrary* library = nullptr;
  int point = Precedence::kNone;

  std::string path() const { return StrCat(call_path, node_name); }
};

struct Node {
  Kind kind = Kind::kOp;
  Invariance invariance = Invariance::kNone;
  bool is_removed = false;
  bool is_from_rewrite = false;
  bool has_shape_error = false;  // It will fail, and no rewrite may hide that.
  bool callee_waits_or_wakes = false;
  int id = 0;
  int callee = 0;
  Origin origin;
  const Op* op = nullptr;
  const AttrMap* attrs = nullptr;
  Assignment assignment;
  Block* parent = nullptr;
  Value* guard = nullptr;
  std::vector<Value*> inputs;
  std::vector<Value*> outputs;
  std::vector<Block*> blocks;
  Status error;
  std::vector<const Node*> replaced;  // By the rewrite that made it.

  bool IsPureOp() const { return kind == Kind::kOp && op->effect == Effect::kPure; }
  bool IsOp(std::string_view name) const { return kind == Kind::kOp && op->name() == name; }
  // Whether it has to run even if nothing uses it. A block's nodes answer for themselves.
  bool HasEffects() const;
};

struct Block {
  Node* owner = nullptr;
  std::vector<Value*> parameters;
  std::vector<Node*> nodes;
  std::vector<Value*> results;

  bool IsLoopBody() const {
    return owner != nullptr && owner->kind == Kind::kLoop && owner->blocks[kLoopBody] == this;
  }
};

// Owns one routine's nodes, values and blocks.
class Module {
 public:
  Module();
  ~Module();

  Block& main() { return blocks_[0]; }
  // Empty until Hoist. Its results are values that `main` uses.
  Block& prologue() { return blocks_[1]; }

  // The node is not yet in `parent`'s list.
  Node* NewNode(Kind kind, Block& parent, const Origin& origin);
  Node* Append(Kind kind, Block& parent, const Origin& origin) {
    return parent.nodes.emplace_back(NewNode(kind, parent, origin));
  }
  Value* AddOutput(Node& node, DType type);
  Value* AddParameter(Block& block, DType type);
  Block& AddBlock(Node& owner);
  // Small constants with equal contents are one value.
  Value* Constant(const Tensor& tensor);
  const AttrMap* Keep(AttrMap attrs) { return &attrs_.emplace_back(std::move(attrs)); }

  Precedence& precedence() { return precedence_; }
  Symbols& symbols() { return symbols_; }

  // Whether some op reads a shape. If none does, little is gained by assuming sizes to be equal.
  bool measures_shapes() const { return measures_shapes_; }
  void set_measures_shapes() { measures_shapes_ = true; }

  // The token that is always live, and the absent value, which is also the token that never is.
  Value* live() const { return live_; }
  Value* nothing() const { return nothing_; }

  int num_values() const { return static_cast<int>(values_.size()); }
  int num_nodes() const { return static_cast<int>(nodes_.size()); }

 private:
  Value* NewValue(DType type);

  std::deque<Block> blocks_;
  std::deque<Node> nodes_;
  std::deque<Value> values_;
  std::deque<Tensor> tensors_;
  std::deque<AttrMap> attrs_;
  std::unordered_multimap<size_t, Value*> small_constants_;
  Precedence precedence_;
  Symbols symbols_;
  bool measures_shapes_ = false;
  Value* live_;
  Value* nothing_;
};

// Follows replacements to the end, and stores the answer in `value`.
Value* Resolve(Value*& value);
// Resolves the node's inputs and guard.
void ResolveInputs(Node& node);

// Calls visit(Node&) for the nodes of `block` and of the blocks within, in running order.
template <typename Visitor>
void ForEachNode(const Block& block, const Visitor& visit) {
  for (Node* node : block.nodes) {
    visit(*node);
    for (const Block* inner : node->blocks) ForEachNode(*inner, visit);
  }
}

// Calls visit(Value*&) for the node's inputs and guard, and the results of its blocks.
template <typename Visitor>
void ForEachOperand(Node& node, const Visitor& visit) {
  for (Value*& input : node.inputs) visit(input);
  if (node.guard != nullptr) visit(node.guard);
  for (Block* inner : node.blocks) {
    for (Value*& result : inner->results) visit(result);
  }
}

}  // namespace runnel::ir
