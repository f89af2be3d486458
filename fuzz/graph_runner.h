// Runs all that a graph holds, through the C API.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/tensor/tensor.h"
#include "tensorflow/c/c_api.h"

namespace runnel::fuzz {

using Feeds = std::map<std::string, Tensor>;  // By the name of a placeholder.

class GraphRunner {
 public:
  GraphRunner();

  // Each returns whether it succeeded. Either of these comes first.
  bool Import(std::string_view graph_def);
  bool Load(const char* saved_model_folder);

  // Adds the gradients of the last node with respect to the placeholders and constants.
  bool AddGradients();
  // Runs, in order, each node that no other reads. Placeholders missing from `feeds` get zeros.
  // True if the last of them ran.
  bool Run(const Feeds& feeds = {});

  TF_Graph* graph() const { return graph_.get(); }

 private:
  bool ok() const { return TF_GetCode(status_.get()) == TF_OK; }
  void Adopt(TF_Session* session);
  Tensor ZerosFor(TF_Output placeholder);

  std::shared_ptr<TF_Status> status_;
  std::shared_ptr<TF_SessionOptions> options_;
  std::shared_ptr<TF_Graph> graph_;
  std::shared_ptr<TF_Session> session_;
};

std::string ExportGraph(TF_Graph* graph);

}  // namespace runnel::fuzz
