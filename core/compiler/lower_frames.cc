// The part of Lowering for Merge and for the loop frames of TensorFlow 1.
#include "core/compiler/lowering.h"

namespace runnel {
namespace {

ir::Node* AppendMerge(ir::Module& module, ir::Block& block, const ir::Origin& origin,
                      std::vector<ir::Value*> tokens_and_values, DType type) {
  ir::Node* merge = module.Append(ir::Kind::kMerge, block, origin);
  merge->inputs = std::move(tokens_and_values);
  module.AddOutput(*merge, type);
  module.AddOutput(*merge, DType::kInt32);
  return merge;
}

DType RunTimeOutputType(const Node& node) { return RunTimeType(node.output_types()[0]); }

}  // namespace

// Unlike other nodes, a Merge is live if any data input is, whatever its control inputs are.
void Lowering::LowerMerge(const Node& node) {
  ir::Value* const nothing = site_.module.nothing();
  Values tokens;
  Values operands;
  std::vector<int> maybe_live;
  for (int i = 0; i < node.num_inputs(); ++i) {
    ir::Value* token = tokens.emplace_back(EdgeOf(node.input(i)).token);
    const StatusOr<ir::Value*> value = token != nothing ? Input(node, i, token) : nothing;
    if (!value.ok())
      return SetOutputs(node, LowerFailure(node, site_.guard, value.status()), site_.guard);
    operands.insert(operands.end(), {site_.tokens.AsValue(token), *value});
    if (token != nothing) maybe_live.push_back(i);
  }

  ir::Value* token = site_.tokens.Any(*site_.block, tokens);
  if (maybe_live.size() > 1) {
    const ir::Node* merge =
        AppendMerge(site_.module, *site_.block, OriginOf(node), operands, RunTimeOutputType(node));
    return SetOutputs(node, merge->outputs, token);
  }
  const int only = maybe_live.empty() ? 0 : maybe_live[0];
  SetOutputs(node, {operands[2 * only + 1], site_.module.Constant(Tensor::Scalar<int32_t>(only))},
             token);
}

// A frame becomes a loop that carries a value and a token for each of:
// - an Enter that is not constant, which is live in the first iteration only;
// - a NextIteration, which is live if its input was in the iteration before;
// - an Exit, which keeps the first live value that reaches it.
// It goes on while any NextIteration is live.
void Lowering::LowerFrame(const Plan::Frame& frame) {
  ir::Module& module = site_.module;
  ir::TokenBuilder& tokens = site_.tokens;
  ir::Value* const nothing = module.nothing();
  ir::Node* loop = Append(ir::Kind::kLoop, *frame.enters[0], nullptr);
  ir::Block& condition = module.AddBlock(*loop);
  module.AddBlock(*loop);
  ir::Block& body = module.AddBlock(*loop);

  const auto carry = [&](DType type, ir::Value* first) {
    loop->inputs.push_back(first);
    body.results.push_back(nothing);
    module.AddOutput(*loop, type);
    return module.AddParameter(condition, type);
  };
  const auto carry_edge = [&](const Node& node, const Edge& first) {
    return Edge{carry(RunTimeOutputType(node), first.value),
                carry(DType::kBool, tokens.AsValue(first.token))};
  };
  const auto set_next = [&](const Edge& carried, const Edge& next) {
    body.results[carried.value->index] = next.value;
    body.results[carried.token->index] = tokens.AsValue(next.token);
  };

  ir::Value* running = carry(DType::kBool, module.live());
  condition.results = {running};
  for (const Node* enter : frame.enters) {
    if (enter->attrs()["is_constant"].AsBool()) continue;
    const Edge carried = carry_edge(*enter, LoweredOf(*enter).outputs[0]);
    SetOutputs(*enter, {carried.value}, carried.token);
  }
  for (const Node* next : frame.next_iterations) {
    const Edge carried = carry_edge(*next, {nothing, nothing});
    SetOutputs(*next, {carried.value}, carried.token);
  }

  ir::Block* const outer = std::exchange(site_.block, &body);
  ++site_.depth;
  LowerItems(frame);
  --site_.depth;
  site_.block = outer;

  Values continuing;
  for (const Node* next : frame.next_iterations) {
    const Edge& passed = back_edges_[next->id()];
    set_next(LoweredOf(*next).outputs[0], passed);
    continuing.push_back(passed.token);
  }
  body.results[running->index] = tokens.AsValue(tokens.Any(body, continuing));
  for (const Node* exit : frame.exits) {
    const Edge leaving = LoweredOf(*exit).outputs[0];
    const Edge kept = carry_edge(*exit, {nothing, nothing});
    const ir::Node* merge = AppendMerge(
        module, body, OriginOf(*exit),
        {kept.token, kept.value, tokens.AsValue(leaving.token), leaving.value}, kept.value->type);
    set_next(kept, {merge->outputs[0], tokens.Any(body, std::array{kept.token, leaving.token})});
    SetOutputs(*exit, {loop->outputs[kept.value->index]}, loop->outputs[kept.token->index]);
  }
}

}  // namespace runnel
