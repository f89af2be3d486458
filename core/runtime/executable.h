// Something to run, compiled on demand with as much knowledge as each run bears out.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/compiler/compiler.h"
#include "core/runtime/program_runner.h"

namespace runnel {

// Declared shapes help the compiler but are not enforced on feeds. So there are up to five
// programs, which assume the declared shapes and likely facts about their open dimensions, only the
// declared shapes, only their ranks, nothing about feeds, and nothing at all. A run takes the first
// whose assumptions hold. Thread-safe.
class Executable {
 public:
  using Compiler = std::function<StatusOr<std::unique_ptr<Program>>(const CompileOptions& options)>;

  // `declared_shapes` has one entry for each feed.
  Executable(Compiler compile, std::vector<PartialShape> declared_shapes, bool optimize,
             std::shared_ptr<PreparedValues> prepared);
  ~Executable();

  // The feeds must have the right types. Results may share memory with feeds, constants and
  // variables.
  Status Run(const Invocation& invocation);

  // The program for feeds of the declared shapes. It lives as long as this does.
  StatusOr<const Program*> DeclaredProgram();

 private:
  enum Knowledge : uint8_t { kLikelySizes, kShapes, kRanks, kVariables, kNothing };

  Knowledge KnowledgeFor(std::span<const Tensor* const> feeds) const;
  StatusOr<bool> TryRun(Knowledge knowledge, const Invocation& invocation);
  Status CompileFor(Knowledge knowledge);

  const Compiler compile_;
  const std::vector<PartialShape> declared_shapes_;
  const bool optimize_;
  const std::shared_ptr<PreparedValues> prepared_;
  std::mutex compile_mutex_;
  std::array<std::atomic<ProgramRunner*>, kNothing + 1> runners_{};
};

}  // namespace runnel
