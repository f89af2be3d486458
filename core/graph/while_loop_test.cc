// Loops are found again from their edges alone.
#include "core/graph/while_loop.h"

#include <gtest/gtest.h>

#include "core/graph/export.h"
#include "core/graph/import.h"
#include "core/graph/shape_refiner.h"

namespace runnel {
namespace {

std::vector<Output> AddFlags(Graph& graph) {
  std::vector<Output> flags;
  for (const char* name : {"a", "b"}) {
    flags.push_back(
        {*graph.AddNode(
             {.name = name, .op = *FindOp("Placeholder"), .attrs = {{"dtype", DType::kBool}}}),
         0});
  }
  return flags;
}

TEST(FindWhileLoop, RecoversTheStructureOfAnImportedLoop) {
  Graph graph;
  ShapeRefiner shapes(graph);
  Graph part;
  const std::vector<Output> flags = AddFlags(part);
  const std::vector<Output> swapped = {flags[1], flags[0]};
  const auto built = BuildWhileLoop(graph, shapes, "swap", AddFlags(graph),
                                    {part, flags, {flags.data(), 1}}, {part, flags, swapped});
  ASSERT_TRUE(built.ok()) << built.status().ToString();

  Graph copy;
  ASSERT_TRUE(ImportGraphDef(ExportGraph(graph), {}, copy).ok());
  const auto found = FindWhileLoop(*copy.FindNode("swap/Exit_1"));
  ASSERT_TRUE(found.ok()) << found.status().ToString();
  EXPECT_EQ(found->condition->name(), "swap/LoopCond");
  ASSERT_EQ(found->variables.size(), 2);
  for (int i = 0; i < 2; ++i) {
    for (const auto role : {&LoopVariable::enter, &LoopVariable::merge, &LoopVariable::branch,
                            &LoopVariable::next_iteration, &LoopVariable::exit}) {
      EXPECT_EQ((found->variables[i].*role)->name(), (built->variables[i].*role)->name());
    }
  }
  EXPECT_EQ(FindWhileLoop(*copy.FindNode("swap/Merge")).status().code(),
            StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace runnel
