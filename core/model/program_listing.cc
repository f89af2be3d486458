// The part of listing.h for compiled programs.
#include "core/model/listing.h"

namespace runnel {
namespace {

std::string SlotName(uint32_t slot) { return StrCat("%", slot); }

// Of a step that is no kernel.
std::string_view InstructionName(Instruction instruction) {
  switch (instruction) {
    case Instruction::kKernel:
    case Instruction::kTransfer:
      break;
    case Instruction::kCopy:
      return "copy";
    case Instruction::kRelease:
      return "release";
    case Instruction::kJump:
    case Instruction::kJumpBack:
      return "jump";
    case Instruction::kJumpUnless:
      return "jump_unless";
    case Instruction::kJumpIfSet:
      return "jump_if_set";
    case Instruction::kJumpByIndex:
      return "jump_by_index";
    case Instruction::kSkipUnless:
      return "jump_unless_set";
    case Instruction::kSwitch:
      return "switch";
    case Instruction::kMerge:
      return "merge";
    case Instruction::kRequireSet:
      return "require_set";
    case Instruction::kFail:
      return "fail";
    case Instruction::kCall:
      return "call";
    case Instruction::kReturn:
      return "return";
    case Instruction::kRunTasks:
      return "run_tasks";
    case Instruction::kEndTask:
      return "end_task";
  }
  return "";
}

bool JumpsToTarget(Instruction instruction) {
  using enum Instruction;
  return instruction == kJump || instruction == kJumpBack || instruction == kJumpUnless ||
         instruction == kJumpIfSet || instruction == kSkipUnless;
}

std::string Remark(const StepOrigin& origin) {
  std::vector<std::string_view> fused;
  for (const FusedNode& node : origin.fused) fused.push_back(node.op_name);
  return Printable(StrCat(origin.node_name, origin.device.empty() ? "" : " on ", origin.device,
                          fused.empty() ? "" : ", from ", StrJoin(fused, " ")));
}

class RoutineLister {
 public:
  explicit RoutineLister(const Routine& routine)
      : routine_(routine), writers_(routine.num_slots), is_target_(routine.steps.size()) {}

  ListedBlock List(std::string title) && {
    block_.title = std::move(title);
    for (size_t i = 0; i < routine_.parameters.size(); ++i)
      AddGiven(routine_.parameters[i], "argument", StrCat(i));
    for (size_t i = 0; i < routine_.hoisted.size(); ++i)
      AddGiven(routine_.hoisted[i], "prologue_result", StrCat(i));
    for (const auto& [slot, value] : routine_.constants)
      AddGiven(slot, "constant", PrintableTensor(value));
    first_step_ = NextLine();
    for (const Step& step : routine_.steps) {
      if (JumpsToTarget(step.instruction)) is_target_[step.target] = true;
    }
    for (size_t i = 0; i < routine_.steps.size(); ++i) AddStep(i);
    return std::move(block_);
  }

 private:
  // The lines that may have filled a slot: several if branches join there.
  struct Writers {
    std::vector<int> lines;
    bool has_been_read = false;
  };

  int NextLine() const { return static_cast<int>(block_.lines.size()); }

  void Write(uint32_t slot) {
    Writers& writers = writers_[slot];
    if (writers.has_been_read) writers = {};
    writers.lines.push_back(NextLine());
  }

  void Read(uint32_t slot) {
    writers_[slot].has_been_read = true;
    for (const int line : writers_[slot].lines) block_.edges.push_back({line, NextLine()});
  }

  void AddGiven(uint32_t slot, std::string kind, std::string what) {
    Write(slot);
    block_.lines.push_back({SlotName(slot), std::move(kind), {std::move(what)}});
  }

  void AddStep(size_t index) {
    const Step& step = routine_.steps[index];
    const StepOrigin& origin = routine_.origins[index];
    const bool is_kernel = step.kernel != nullptr;
    ListedBlock::Line line{
        .operation = Printable(is_kernel ? origin.op_name : InstructionName(step.instruction)),
        .details = is_kernel ? PrintableAttrs(step.kernel->attrs) : "",
        .remark = Remark(origin)};
    const Operand* operands = routine_.operands.data() + step.first_operand;
    for (const Operand& input : std::span(operands, step.num_inputs)) {
      line.operands.push_back(SlotName(input.slot));
      Read(input.slot);
    }
    std::vector<std::string> results;
    for (const Operand& output : std::span(operands + step.num_inputs, step.num_outputs)) {
      results.push_back(output.is_final ? "_" : SlotName(output.slot));
      if (!output.is_final) Write(output.slot);
    }
    line.results = StrJoin(results);
    AddTarget(step, line);
    if (is_target_[index])
      (results.empty() ? line.operation : line.results).insert(0, StrCat("L", index, ": "));
    block_.lines.push_back(std::move(line));
  }

  void AddTarget(const Step& step, ListedBlock::Line& line) {
    if (JumpsToTarget(step.instruction)) {
      line.operands.push_back(StrCat("L", step.target));
      block_.edges.push_back({NextLine(), first_step_ + step.target, /*is_control=*/true});
    } else if (step.instruction == Instruction::kCall) {
      line.operation += StrCat(" function ", step.target);
    } else if (step.instruction == Instruction::kFail) {
      line.details = Printable(routine_.errors[step.target].message());
    }
  }

  const Routine& routine_;
  ListedBlock block_;
  std::vector<Writers> writers_;  // By slot.
  std::vector<bool> is_target_;   // By step.
  int first_step_ = 0;
};

}  // namespace

Listing ListProgram(const Program& program) {
  Listing listing;
  if (!program.main.hoisted.empty()) {
    listing.push_back(
        RoutineLister(program.prologue).List("prologue (runs again only if a variable changes)"));
  }
  listing.push_back(RoutineLister(program.main).List("main"));
  for (size_t i = 0; i < program.functions.size(); ++i)
    listing.push_back(RoutineLister(program.functions[i]).List(StrCat("function ", i)));
  return listing;
}

}  // namespace runnel
