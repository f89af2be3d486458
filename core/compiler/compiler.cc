#include "core/compiler/compiler.h"

#include <algorithm>

#include "core/compiler/dead_code.h"
#include "core/compiler/hoist.h"
#include "core/compiler/lower.h"
#include "core/compiler/schedule.h"
#include "core/compiler/simplify.h"
#include "core/tensor/buffer_pool.h"

namespace runnel {
namespace {

void Optimize(ir::Module& module, const CompileOptions& options, Program& program) {
  for (size_t i = 0; i < options.feed_shapes.size(); ++i)
    module.main().parameters[i]->shape = options.feed_shapes[i];
  const bool hoists =
      std::ranges::find(options.disabled_passes, "hoist") == options.disabled_passes.end();
  ir::StableVariables variables = hoists ? ir::StableVariables(module) : ir::StableVariables();
  ir::Simplify(module, variables, options.disabled_passes);
  if (hoists) ir::Hoist(module, variables);
  program.assumed_variables = variables.TakeAssumed();
}

StatusOr<std::unique_ptr<Program>> Finish(ir::Module& module, LoweringContext& context,
                                          const CompileOptions& options) {
  auto program = std::make_unique<Program>();
  ir::RemoveDeadCode(module);
  if (options.optimize) {
    Optimize(module, options, *program);
  } else {
    ir::ExpandOps(module);
  }
  RN_ASSIGN_OR_RETURN(program->main, ir::Schedule(module, module.main(), context.resources));
  RN_ASSIGN_OR_RETURN(program->prologue,
                      ir::Schedule(module, module.prologue(), context.resources));

  // Compiling one of these may ask for more.
  while (program->functions.size() < context.callees.routines().size()) {
    ir::Module callee;
    LowerCallee(*context.callees.routines()[program->functions.size()], context, callee);
    ir::RemoveDeadCode(callee);
    ir::ExpandOps(callee);
    RN_ASSIGN_OR_RETURN(program->functions.emplace_back(),
                        ir::Schedule(callee, callee.main(), context.resources));
  }
  return program;
}

}  // namespace

StatusOr<std::unique_ptr<Program>> Compile(const Subgraph& subgraph, const CompileOptions& options,
                                           ResourceManager& resources) {
  const BufferPool::Scope heap(nullptr);
  RN_ASSIGN_OR_RETURN(const Plan plan, Prune(subgraph, subgraph.graph->library()));
  LoweringContext context{Callees(subgraph.graph->library()), resources};
  ir::Module module;
  LowerSubgraph(subgraph, plan, context, module);
  return Finish(module, context, options);
}

StatusOr<std::unique_ptr<Program>> Compile(const FunctionLibrary& library,
                                           const FunctionValue& function,
                                           const CompileOptions& options,
                                           ResourceManager& resources) {
  const BufferPool::Scope heap(nullptr);
  LoweringContext context{Callees(library), resources};
  RN_ASSIGN_OR_RETURN(Callee * callee, context.callees.Find(function));
  ir::Module module;
  LowerCallee(*callee, context, module);
  return Finish(module, context, options);
}

}  // namespace runnel
