// Gives a program its hoisted values, computing only those that the session does not have.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/compiler/program.h"
#include "core/runtime/prepared_values.h"

namespace runnel {

// Thread-safe.
class Prologue {
 public:
  enum class Outcome : uint8_t {
    // The values hold until `before_write` is called.
    kLasting,
    // The values are for one run, because some are spare: keeping them would hold a variable in
    // memory twice. Such are an unpacked copy for a save, and a variable's initial value.
    kForOneRun,
    // Until `before_write` is called, the program does not apply: a variable has another shape now,
    // or hoisted work failed, which might not be an error where that work belongs.
    kUnusable,
  };

  // `program` must outlive this. See PreparedValues::Lease for `before_write`.
  Prologue(const Program& program, std::shared_ptr<PreparedValues> prepared,
           std::function<void()> before_write);

  // Gives a value for each of the main routine's hoisted slots. All come from one state of each
  // variable. Fails only if the run should stop, and then the next call goes on from there.
  StatusOr<Outcome> Run(std::span<Tensor> results, const RunEnvironment& environment);

 private:
  class Evaluation;
  static constexpr int kNone = -1;

  // A constant, a variable that a step reads, or an output of a step.
  struct Value {
    PreparedValues::Key key;
    const Tensor* constant = nullptr;
    int variable = kNone;  // In the program's assumed variables.
    bool goes_into_variable = false;
  };
  // Its operands are positions in values_.
  struct Computation {
    const BoundKernel* kernel;
    std::vector<int> inputs;
    int first_output;

    int end_output() const { return first_output + static_cast<int>(kernel->output_types.size()); }
  };

  void AddRecipes();
  void FindInitialValues();
  // Notes that the program needs spare values now. False if it did so a short while ago too.
  bool NeedsSparesSeldom();

  const Program& program_;
  PreparedValues::Lease lease_;
  std::vector<Value> values_;  // The assumed variables come first.
  std::vector<Computation> computations_;
  std::vector<int> results_;
  std::vector<bool> is_read_;  // For each assumed variable.
  // Guarded by the lock that lease_.Begin gives.
  std::optional<std::chrono::steady_clock::time_point> last_need_of_spares_;
};

}  // namespace runnel
