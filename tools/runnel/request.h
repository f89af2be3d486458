// What one run of a model takes and gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/runnel/array.h"
#include "tools/runnel/model.h"

namespace runnel::command {

// An input or output.
struct Endpoint {
  // "float32[?,3]".
  std::string Declared() const;

  std::string key;
  TF_Output tensor;
  TF_DataType dtype;
  std::optional<Dims> dims;  // None if the rank is unknown.
};

class Request {
 public:
  // For the outputs of these keys, or else all of the signature's. `signature` may be null, as for
  // RN_ModelFindSignature. The model must outlive it.
  Request(const RN_Model* model, const char* signature, const std::vector<std::string>& outputs);

  // By key, or by its name in the graph. Without a key, the only one.
  Endpoint FindInput(const std::optional<std::string>& key) const;
  // Those that the signature declares.
  std::vector<std::string> InputKeys() const;
  void Feed(const Endpoint& input, Array value);
  // Those that the outputs need, and that are not fed.
  std::vector<Endpoint> MissingInputs() const;

  const std::vector<Endpoint>& inputs() const { return inputs_; }
  const std::vector<Array>& values() const { return values_; }
  const std::vector<Endpoint>& outputs() const { return outputs_; }

  // Throws a Failure if an output is a handle, whose value cannot be looked at.
  void RequirePlainOutputs() const;

  // Makes this a request of `twin`, which was loaded from the same files. Both must outlive it.
  void MoveTo(const RN_Model* twin);

  std::vector<Array> Run() const;
  Owned<RN_Trace, RN_DeleteTrace> Trace() const;
  // These two need no values.
  Buffer ListProgram(RN_Format format) const;
  // Throws the Failure that any run would meet, if that shows without running.
  void Check() const;

 private:
  // Those that are fed, and those that are missing.
  std::vector<TF_Output> AllFeeds() const;
  // With what `specs` declare of it, or else what the graph shows.
  Endpoint EndpointOf(TF_Output tensor, std::span<const RN_TensorSpec> specs,
                      const char* key) const;

  const RN_Model* model_;
  const char* signature_;
  std::span<const RN_TensorSpec> declared_inputs_;
  std::vector<Endpoint> inputs_;
  std::vector<Array> values_;
  std::vector<Endpoint> outputs_;
  // The same, as the library takes them.
  std::vector<TF_Output> feeds_;
  std::vector<TF_Tensor*> feed_values_;
  std::vector<TF_Output> fetches_;
};

}  // namespace runnel::command
