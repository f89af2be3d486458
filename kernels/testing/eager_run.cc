// Reads a graph back through the C API and executes its operations one at a time.

#include "kernels/testing/eager_run.h"

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace runnel::optest {
namespace {

using Handle = std::shared_ptr<TFE_TensorHandle>;

void CopyAttrs(TF_Operation* operation, TFE_Op* op) {
  for (int i = 0; i < TF_OperationGetNumAttrs(operation); ++i) {
    std::string name(TF_OperationGetAttrNameLength(operation, i), '\0');
    Checked(TF_OperationGetAttrName, operation, i, name.data());
    const std::shared_ptr<TF_Buffer> value(TF_NewBuffer(), TF_DeleteBuffer);
    Checked(TF_OperationGetAttrValueProto, operation, name.c_str(), value.get());
    Checked(TFE_OpSetAttrValueProto, op, name.c_str(), value->data, value->length);
  }
}

class Evaluator {
 public:
  explicit Evaluator(const std::vector<Feed>& feeds) {
    const std::shared_ptr<TFE_ContextOptions> options(TFE_NewContextOptions(),
                                                      TFE_DeleteContextOptions);
    context_.reset(Checked(TFE_NewContext, options.get()), TFE_DeleteContext);
    for (const Feed& feed : feeds) {
      const TensorPointer tensor = ToTensor(feed.value);
      const auto wrap = [&](TF_Status* status) {
        return TFE_NewTensorHandle(tensor.get(), status);
      };
      results_[feed.placeholder.oper].emplace_back(Checked(wrap), TFE_DeleteTensorHandle);
    }
  }

  TFE_TensorHandle* Evaluate(TF_Output output) {
    if (!results_.contains(output.oper)) Execute(output.oper);
    return results_[output.oper].at(output.index).get();
  }

 private:
  void Execute(TF_Operation* operation) {
    const std::shared_ptr<TFE_Op> op(
        Checked(TFE_NewOp, context_.get(), TF_OperationOpType(operation)), TFE_DeleteOp);
    CopyAttrs(operation, op.get());
    for (int i = 0; i < TF_OperationNumInputs(operation); ++i) {
      Checked(TFE_OpAddInput, op.get(), Evaluate(TF_OperationInput({operation, i})));
    }
    int count = TF_OperationNumOutputs(operation);
    std::vector<TFE_TensorHandle*> outputs(count);
    Checked(TFE_Execute, op.get(), outputs.data(), &count);
    for (TFE_TensorHandle* output : outputs) {
      results_[operation].emplace_back(output, TFE_DeleteTensorHandle);
    }
  }

  std::shared_ptr<TFE_Context> context_;
  std::map<TF_Operation*, std::vector<Handle>> results_;
};

}  // namespace

std::vector<Value> RunEagerly(CaseGraph& graph, const std::vector<TF_Output>& fetches) {
  Evaluator evaluator(graph.feeds());
  std::vector<Value> values;
  for (TF_Output fetch : fetches) {
    const TensorPointer tensor(Checked(TFE_TensorHandleResolve, evaluator.Evaluate(fetch)),
                               TF_DeleteTensor);
    values.push_back(FromTensor(tensor.get()));
  }
  return values;
}

}  // namespace runnel::optest
