#include "c/tests/functions.h"

#include <cstring>

namespace runnel::client {
namespace {

void SetFunction(TF_OperationDescription* description, const char* attr, const char* function) {
  TF_SetAttrFuncName(description, attr, function, std::strlen(function));
}

Outputs FinishWithList(TF_OperationDescription* description, const Outputs& list,
                       const GraphWithFunctions::Types* result_types) {
  TF_AddInputList(description, list.data(), static_cast<int>(list.size()));
  if (result_types != nullptr) {
    TF_SetAttrTypeList(description, "Tout", result_types->data(),
                       static_cast<int>(result_types->size()));
  }
  TF_Operation* operation = GraphView::Finish(description).oper;
  Outputs outputs(TF_OperationNumOutputs(operation));
  for (int i = 0; i < std::ssize(outputs); ++i) outputs[i] = {operation, i};
  return outputs;
}

}  // namespace

const char* GraphWithFunctions::Define(const char* name, const Types& argument_types,
                                       const Body& body) {
  const Status status;
  GraphWithFunctions inner;
  std::vector<TF_Function*> known(TF_GraphNumFunctions(*this));
  TF_GraphGetFunctions(*this, known.data(), static_cast<int>(known.size()), status);
  for (TF_Function* function : known)
    TF_GraphCopyFunction(inner, Function(function), nullptr, status);

  Outputs arguments;
  for (const TF_DataType type : argument_types) arguments.push_back(inner.Placeholder(type));
  const Outputs results = body(inner, arguments);
  const Function function(TF_GraphToFunction(
      inner, name, 0, -1, nullptr, static_cast<int>(arguments.size()), arguments.data(),
      static_cast<int>(results.size()), results.data(), nullptr, nullptr, nullptr, status));
  EXPECT_OK(status);
  TF_GraphCopyFunction(*this, function, nullptr, status);
  EXPECT_OK(status);
  return name;
}

Outputs GraphWithFunctions::Call(const char* function, const Outputs& arguments,
                                 const Types& result_types, const char* op) {
  TF_OperationDescription* description = Describe(op);
  SetFunction(description, "f", function);
  return FinishWithList(description, arguments, &result_types);
}

Outputs GraphWithFunctions::If(TF_Output condition, const char* then_branch,
                               const char* else_branch, const Outputs& arguments,
                               const Types& result_types, const char* op) {
  TF_OperationDescription* description = Describe(op, {condition});
  SetFunction(description, "then_branch", then_branch);
  SetFunction(description, "else_branch", else_branch);
  return FinishWithList(description, arguments, &result_types);
}

Outputs GraphWithFunctions::Case(TF_Output index, const std::vector<std::string>& branches,
                                 const Outputs& arguments, const Types& result_types,
                                 const char* op) {
  std::string text;
  for (const std::string& branch : branches) text += "func { name: '" + branch + "' } ";
  const std::string attr = Proto("AttrValue", "list { " + text + "}");
  TF_OperationDescription* description = Describe(op, {index});
  TF_SetAttrValueProto(description, "branches", attr.data(), attr.size(), Status());
  return FinishWithList(description, arguments, &result_types);
}

Outputs GraphWithFunctions::While(const char* condition, const char* body, const Outputs& values,
                                  const char* op) {
  TF_OperationDescription* description = Describe(op);
  SetFunction(description, "cond", condition);
  SetFunction(description, "body", body);
  return FinishWithList(description, values, nullptr);
}

TF_Output GraphWithFunctions::FloatVariable(const char* name) {
  TF_OperationDescription* description = Describe("VarHandleOp", {}, name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", nullptr, -1);
  TF_SetAttrString(description, "shared_name", name, std::strlen(name));
  return Finish(description);
}

TF_Output GraphWithFunctions::ReadFloat(TF_Output variable) {
  TF_OperationDescription* description = Describe("ReadVariableOp", {variable});
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return Finish(description);
}

std::vector<float> RunFloats(Session& session, const Session::Feeds& feeds,
                             const Outputs& fetches) {
  const std::vector<Tensor> results = session.Run(feeds, fetches);
  EXPECT_OK(session.status);
  std::vector<float> values;
  if (TF_GetCode(session.status) != TF_OK) return values;
  for (const Tensor& result : results) {
    for (const float value : FloatsOf(result)) values.push_back(value);
  }
  return values;
}

}  // namespace runnel::client
