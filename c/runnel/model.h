// What an RN_Model is.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "c/session.h"
#include "core/model/missing_ops.h"
#include "core/model/model_file.h"
#include "tensorflow/c/runnel.h"

struct RN_Model {
  // The model's graph, which loading moves out of `file`.
  runnel::GraphDef Definition() const;

  runnel::ModelFile file;
  std::vector<std::pair<std::string, runnel::TensorInfo>> variables;
  std::unique_ptr<TF_Session> session;  // Null if it was only read.

  // These point into the above.
  std::vector<RN_Signature> signatures;
  std::vector<RN_TensorSpec> signature_tensors;
  std::vector<RN_TensorSpec> variable_specs;

  // Found when first asked for.
  mutable std::mutex missing_mutex;
  mutable std::optional<std::vector<runnel::MissingOp>> missing;
  mutable std::vector<RN_MissingOp> missing_ops;
};

namespace runnel::c {

// Null past either end.
template <typename T>
const T* ItemOrNull(const std::vector<T>& items, int index) {
  return index >= 0 && index < std::ssize(items) ? &items[index] : nullptr;
}

}  // namespace runnel::c
