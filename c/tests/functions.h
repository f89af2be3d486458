// Builds functions, and the nodes that call them, for tests of control flow and gradients.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "c/tests/client.h"

namespace runnel::client {

// A graph whose nodes may call the functions that it defines. Functions may use earlier ones.
class GraphWithFunctions : public Graph {
 public:
  using Body = std::function<Outputs(GraphWithFunctions&, const Outputs&)>;
  using Types = std::vector<TF_DataType>;

  // Returns the name.
  const char* Define(const char* name, const Types& argument_types, const Body& body);

  Outputs Call(const char* function, const Outputs& arguments, const Types& result_types,
               const char* op = "StatefulPartitionedCall");
  Outputs If(TF_Output condition, const char* then_branch, const char* else_branch,
             const Outputs& arguments, const Types& result_types, const char* op = "If");
  Outputs Case(TF_Output index, const std::vector<std::string>& branches, const Outputs& arguments,
               const Types& result_types, const char* op = "Case");
  Outputs While(const char* condition, const char* body, const Outputs& values,
                const char* op = "While");

  TF_Output Float(float value) { return Const(Floats({}, {value})); }
  TF_Output FloatVariable(const char* name);
  TF_Output ReadFloat(TF_Output variable);
  TF_Operation* Assign(TF_Output variable, TF_Output value) {
    return Op("AssignVariableOp", {variable, value}).oper;
  }
};

// The scalars that `fetches` give, which must succeed.
std::vector<float> RunFloats(Session& session, const Session::Feeds& feeds, const Outputs& fetches);

}  // namespace runnel::client
