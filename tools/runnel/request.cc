#include "tools/runnel/request.h"

#include <algorithm>
#include <set>

namespace runnel::command {
namespace {

// How far a reference type's number is from its plain type's.
constexpr int kRefOffset = 100;

using TensorId = std::pair<TF_Operation*, int>;
TensorId IdOf(TF_Output tensor) { return {tensor.oper, tensor.index}; }

int Count(const auto& items) { return static_cast<int>(items.size()); }

std::string NameOf(TF_Output tensor) {
  return Concat(TF_OperationName(tensor.oper), ":", tensor.index);
}

bool IsPlaceholder(TF_Operation* node) {
  const std::string_view op = TF_OperationOpType(node);
  return op == "Placeholder" || op == "PlaceholderV2";
}

bool HasDefault(TF_Operation* node) {
  return std::string_view(TF_OperationOpType(node)) == "PlaceholderWithDefault";
}

// Appends what the node reads, and output -1 of what it waits for.
void AppendSources(TF_Operation* node, std::vector<TF_Output>& sources) {
  for (int i = 0; i < TF_OperationNumInputs(node); ++i)
    sources.push_back(TF_OperationInput({node, i}));
  std::vector<TF_Operation*> awaited(TF_OperationNumControlInputs(node));
  TF_OperationGetControlInputs(node, awaited.data(), Count(awaited));
  for (TF_Operation* source : awaited) sources.push_back({source, IsPlaceholder(source) ? 0 : -1});
}

}  // namespace

std::string Endpoint::Declared() const {
  return Describe(RN_TensorSpec{
      .dtype = dtype, .num_dims = dims ? Count(*dims) : -1, .dims = dims ? dims->data() : nullptr});
}

Request::Request(const RN_Model* model, const char* signature,
                 const std::vector<std::string>& outputs)
    : model_(model), signature_(signature) {
  // Tensors that are named outright need no signature.
  const RN_Signature* found = outputs.empty() ? Call(RN_ModelFindSignature, model, signature)
                                              : RN_ModelFindSignature(model, signature, nullptr);
  std::span<const RN_TensorSpec> declared_outputs;
  if (found != nullptr) {
    declared_inputs_ = std::span(found->inputs, found->num_inputs);
    declared_outputs = std::span(found->outputs, found->num_outputs);
  }
  std::vector<std::string> keys = outputs;
  for (size_t i = 0; outputs.empty() && i < declared_outputs.size(); ++i)
    keys.emplace_back(declared_outputs[i].key);
  if (keys.empty()) throw Failure("the model declares no outputs; name one with --output");
  for (const std::string& key : keys) {
    if (std::ranges::find(outputs_, key, &Endpoint::key) != outputs_.end()) continue;
    fetches_.push_back(Call(RN_ModelOutput, model, signature, key.c_str()));
    outputs_.push_back(EndpointOf(fetches_.back(), declared_outputs, key.c_str()));
  }
}

Endpoint Request::EndpointOf(TF_Output tensor, std::span<const RN_TensorSpec> specs,
                             const char* key) const {
  const auto dtype = static_cast<TF_DataType>(TF_OperationOutputType(tensor) % kRefOffset);
  const std::string name = NameOf(tensor);
  const auto spec = std::ranges::find(specs, name, &RN_TensorSpec::name);
  Endpoint endpoint{tensor.index == 0 ? TF_OperationName(tensor.oper) : name, tensor, dtype};
  if (spec != specs.end()) {
    endpoint.key = spec->key;
    if (spec->num_dims >= 0) endpoint.dims.emplace(spec->dims, spec->dims + spec->num_dims);
  } else if (TF_Graph* graph = RN_ModelGraph(model_);
             Call(TF_GraphGetTensorNumDims, graph, tensor) >= 0) {
    Dims& dims = endpoint.dims.emplace(Call(TF_GraphGetTensorNumDims, graph, tensor));
    Call(TF_GraphGetTensorShape, graph, tensor, dims.data(), Count(dims));
  }
  if (key != nullptr) endpoint.key = key;
  return endpoint;
}

Endpoint Request::FindInput(const std::optional<std::string>& key) const {
  return EndpointOf(Call(RN_ModelInput, model_, signature_, TextOrNull(key)), declared_inputs_,
                    TextOrNull(key));
}

std::vector<std::string> Request::InputKeys() const {
  std::vector<std::string> keys;
  for (const RN_TensorSpec& spec : declared_inputs_) keys.emplace_back(spec.key);
  return keys;
}

void Request::Feed(const Endpoint& input, Array value) {
  if (std::ranges::find(feeds_, IdOf(input.tensor), IdOf) != feeds_.end())
    throw Failure("input '", input.key, "' is given twice");
  feeds_.push_back(input.tensor);
  feed_values_.push_back(value.get());
  inputs_.push_back(input);
  values_.push_back(std::move(value));
}

void Request::MoveTo(const RN_Model* twin) {
  model_ = twin;
  const auto find_again = [graph = RN_ModelGraph(twin)](TF_Output& tensor) {
    const char* name = TF_OperationName(tensor.oper);
    tensor.oper = TF_GraphOperationByName(graph, name);
    if (tensor.oper == nullptr)
      throw Failure("the model has changed, and has no node '", name, "'");
  };
  for (size_t i = 0; i < feeds_.size(); ++i) {
    find_again(feeds_[i]);
    inputs_[i].tensor = feeds_[i];
  }
  for (size_t i = 0; i < fetches_.size(); ++i) {
    find_again(fetches_[i]);
    outputs_[i].tensor = fetches_[i];
  }
}

std::vector<Endpoint> Request::MissingInputs() const {
  std::set<TensorId> declared;
  for (const RN_TensorSpec& spec : declared_inputs_) {
    const TF_Output input = RN_ModelInput(model_, signature_, spec.key, nullptr);
    if (input.oper != nullptr && !HasDefault(input.oper)) declared.insert(IdOf(input));
  }
  std::set<TensorId> seen;
  for (const TF_Output& feed : feeds_) seen.insert(IdOf(feed));
  std::set<TF_Operation*> expanded;
  std::vector<Endpoint> missing;
  for (std::vector<TF_Output> pending = fetches_; !pending.empty();) {
    const TF_Output tensor = pending.back();
    pending.pop_back();
    if (!seen.insert(IdOf(tensor)).second) continue;
    if (declared.contains(IdOf(tensor)) || IsPlaceholder(tensor.oper)) {
      missing.push_back(EndpointOf(tensor, declared_inputs_, nullptr));
    } else if (expanded.insert(tensor.oper).second) {
      AppendSources(tensor.oper, pending);
    }
  }
  std::ranges::sort(missing, {}, &Endpoint::key);
  return missing;
}

void Request::RequirePlainOutputs() const {
  for (const Endpoint& output : outputs_) {
    if (TypeOf(output.dtype).kind != 'O') continue;
    throw Failure("output '", output.key, "' is a ", TypeOf(output.dtype).name,
                  ", which cannot be shown or saved; choose others with --output");
  }
}

std::vector<Array> Request::Run() const {
  std::vector<TF_Tensor*> results(fetches_.size());
  Call(TF_SessionRun, RN_ModelSession(model_), nullptr, feeds_.data(), feed_values_.data(),
       Count(feeds_), fetches_.data(), results.data(), Count(fetches_), nullptr, 0, nullptr);
  return {results.begin(), results.end()};
}

Owned<RN_Trace, RN_DeleteTrace> Request::Trace() const {
  return Owned<RN_Trace, RN_DeleteTrace>(Call(RN_TraceRun, RN_ModelSession(model_), feeds_.data(),
                                              feed_values_.data(), Count(feeds_), fetches_.data(),
                                              Count(fetches_)));
}

std::vector<TF_Output> Request::AllFeeds() const {
  std::vector<TF_Output> feeds = feeds_;
  for (const Endpoint& input : MissingInputs()) feeds.push_back(input.tensor);
  return feeds;
}

void Request::Check() const {
  const std::vector<TF_Output> feeds = AllFeeds();
  Call(RN_CheckRun, RN_ModelSession(model_), feeds.data(), Count(feeds), fetches_.data(),
       Count(fetches_));
}

Buffer Request::ListProgram(RN_Format format) const {
  const std::vector<TF_Output> feeds = AllFeeds();
  return Buffer(Call(RN_ListProgram, RN_ModelSession(model_), feeds.data(), Count(feeds),
                     fetches_.data(), Count(fetches_), format));
}

}  // namespace runnel::command
