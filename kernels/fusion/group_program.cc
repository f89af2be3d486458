// Checks the steps of an element group, turns them into instructions, and gives each value a place.
#include "kernels/fusion/group_program.h"

#include <algorithm>

#include "core/op/variable.h"
#include "kernels/fusion/fused_elementwise.h"
#include "kernels/fusion/merge_steps.h"

namespace runnel::math {
namespace {

using Action = GroupProgram::Action;
using Instruction = GroupProgram::Instruction;

constexpr int kNone = -1;
constexpr double kMoveCost = 0.125;

// Until places are assigned, instructions name cells. Each input and variable is a cell, and so is
// the result of each instruction that does not write a variable.
class Assembler {
 public:
  explicit Assembler(GroupProgram& program) : program_(program) {
    for (const auto& [type, extent, offset] : program.inputs) {
      values_.push_back(NewCell(type, extent));
      types_.push_back(type);
      has_rows_ |= (extent != Extent::kWhole && extent != Extent::kScalar) || offset >= 0;
    }
    for (size_t i = 0; i < program.variable_types.size(); ++i)
      NewCell(DType::kInvalid, Extent::kWhole);
    for (int i = 0; i < std::ssize(cells_); ++i) cells_[i].place = i;
  }

  // Consumes the step's operands.
  Status Append(const FunctionValue& step, std::span<const int64_t>& operands) {
    const std::span<const int64_t> before = operands;
    program_.steps.emplace_back();
    RN_ASSIGN_OR_RETURN(const int cell, Assemble(step, operands));
    program_.steps.back().operands.assign(before.begin(), before.end() - operands.size());
    program_.steps.back().extent = cells_[cell].extent;
    values_.push_back(cell);
    types_.push_back(cells_[cell].type);
    return OkStatus();
  }

  Status AddOutput(int64_t value, DType type, int64_t rank) {
    RN_REQUIRE(value >= std::ssize(program_.inputs) && value < std::ssize(values_),
               "no step gives the value ", value);
    Cell& cell = cells_[values_[value]];
    RN_REQUIRE(cell.place == kNone && cell.type == type, "the value ", value,
               " cannot be an output of type ", type);
    const int64_t lowest = cell.extent == Extent::kColumns ? 1
                           : cell.extent == Extent::kRows  ? program_.shape.rank() - 1
                                                           : program_.shape.rank();
    RN_REQUIRE(rank >= lowest && rank <= program_.shape.rank(), "the value ", value,
               " cannot have the rank ", rank);
    cell.place = program_.first_output() + static_cast<int>(program_.outputs.size());
    program_.outputs.push_back({type, cell.extent, static_cast<int>(rank), value, cell.averages});
    return OkStatus();
  }

  Status Finish() {
    RN_REQUIRE(std::ranges::count(program_.variable_types, DType::kInvalid) == 0,
               "a variable has no step");
    if (has_rows_) {
      program_.columns = program_.shape.dim(-1);
      RN_REQUIRE(program_.columns >= element_group::kMinColumns &&
                     program_.columns <= element_group::kMaxColumns,
                 "the rows of ", program_.shape, " are too short or too long");
    }
    FindLastUses();
    MergeNeighbours();
    FindLastUses();
    ReadVariablesInPlace();
    FindDonors();
    return AssignPlaces();
  }

 private:
  struct Cell {
    DType type;
    Extent extent;
    bool averages = false;
    int place = kNone;
    int spread = kNone;    // The cell that repeats this one along the rows.
    int last_use = kNone;  // The number of an instruction.
  };

  int NewCell(DType type, Extent extent) {
    cells_.push_back({type, extent});
    if (extent != Extent::kOther)
      program_.widest_element = std::max<int64_t>(program_.widest_element, ElementSize(type));
    return static_cast<int>(cells_.size()) - 1;
  }

  int Emit(Instruction instruction, std::span<const int> operands, int result,
           double cost = kMoveCost) {
    for (size_t i = 0; i < 3; ++i)
      instruction.operands[i] = operands[std::min(i, operands.size() - 1)];
    instruction.result = result;
    instruction.element_size = ElementSize(cells_[result].type);
    program_.instructions.push_back(instruction);
    if (!instruction.is_for_rows) program_.cost += cost;
    return result;
  }

  StatusOr<int> TakeOperand(std::span<const int64_t>& operands) const {
    RN_REQUIRE(!operands.empty() && operands[0] >= 0 && operands[0] < std::ssize(values_),
               "a step lacks an operand");
    const int cell = values_[operands[0]];
    operands = operands.subspan(1);
    const bool is_input = cell < std::ssize(program_.inputs);
    RN_REQUIRE(is_input || cells_[cell].extent != Extent::kColumns, "a step takes sums of columns");
    RN_REQUIRE(is_input || cell >= program_.first_output(), "a step takes an assignment's result");
    return cell;
  }

  // The cell that has an element of `cell` for each of the group's.
  StatusOr<int> Whole(int cell) {
    RN_REQUIRE(cells_[cell].extent != Extent::kOther, "an operand does not have the group's shape");
    if (cells_[cell].extent != Extent::kRows) return cell;
    if (cells_[cell].spread == kNone) {
      const int spread = NewCell(cells_[cell].type, Extent::kWhole);
      cells_[cell].spread = Emit({Action::kSpread}, {{cell}}, spread);
    }
    return cells_[cell].spread;
  }

  StatusOr<int> Assemble(const FunctionValue& step, std::span<const int64_t>& operands) {
    if (step.attrs.Has("variable")) return Access(step, operands);
    if (step.attrs.Has("extent")) return Reduce(step, operands);
    return step.name == "UnsortedSegmentSum" ? SumSegments(operands) : Map(step, operands);
  }

  StatusOr<int> Map(const FunctionValue& step, std::span<const int64_t>& operands) {
    RN_ASSIGN_OR_RETURN(const FusedStep map, CheckStep(step, operands, types_));
    RN_REQUIRE(!map.computes_in_float, "a group cannot compute ", step.name, " in a narrow type");
    program_.steps.back().function = map.function;
    std::vector<int> cells(map.function.arity);
    for (int& cell : cells) {
      RN_ASSIGN_OR_RETURN(cell, TakeOperand(operands));
    }
    const auto count = [&](Extent extent) {
      return std::ranges::count(cells, extent, [&](int cell) { return cells_[cell].extent; });
    };
    const bool is_for_rows = count(Extent::kRows) > 0 &&
                             count(Extent::kRows) + count(Extent::kScalar) == std::ssize(cells);
    const Extent extent = is_for_rows ? Extent::kRows : Extent::kWhole;
    RN_REQUIRE(map.function.broadcasts || count(extent) == std::ssize(cells), step.name,
               " does not broadcast");
    for (int& cell : cells) {
      if (is_for_rows) break;
      RN_ASSIGN_OR_RETURN(cell, Whole(cell));
    }
    return Emit({.is_for_rows = is_for_rows, .loop = map.function.loop}, cells,
                NewCell(map.function.result_type, extent), map.function.cost);
  }

  StatusOr<int> Reduce(const FunctionValue& step, std::span<const int64_t>& operands) {
    RN_ASSIGN_OR_RETURN(const int terms, TakeOperand(operands));
    RN_REQUIRE(cells_[terms].type == DType::kFloat && cells_[terms].extent == Extent::kWhole,
               step.name, " needs floats of the group's shape");
    has_rows_ = true;
    const bool averages = step.name == "Mean";
    const bool adds = averages || step.name == "Sum";
    const auto& loops = simd::Loops<simd::ReductionLoops>();
    const auto& chosen = adds ? loops.sum : step.name == "Max" ? loops.max : loops.min;
    program_.steps.back().reduce = &chosen;
    program_.steps.back().averages = averages;
    if (adds && step.attrs["extent"].AsInt() == static_cast<int>(Extent::kColumns)) {
      const int sums = NewCell(DType::kFloat, Extent::kColumns);
      cells_[sums].averages = averages;
      return Emit({Action::kAccumulate}, {{terms}}, sums);
    }
    RN_REQUIRE(step.attrs["extent"].AsInt() == static_cast<int>(Extent::kRows) &&
                   (adds || step.name == "Max" || step.name == "Min"),
               "a group cannot reduce by ", step);
    return Emit(
        {.action = averages ? Action::kAverageRows : Action::kReduceRows, .reduce = chosen.rows},
        {{terms}}, NewCell(DType::kFloat, Extent::kRows));
  }

  StatusOr<int> SumSegments(std::span<const int64_t>& operands) {
    RN_ASSIGN_OR_RETURN(const int data, TakeOperand(operands));
    RN_ASSIGN_OR_RETURN(const int ids, TakeOperand(operands));
    RN_REQUIRE(cells_[data].extent == Extent::kOther && cells_[ids].extent == Extent::kOther &&
                   cells_[data].type == DType::kFloat && kIndexTypes.contains(cells_[ids].type) &&
                   program_.shape.rank() == 2 && program_.shape.IsFullyKnown(),
               "a segment sum needs floats, ids and a known matrix");
    return Emit({Action::kSumSegments}, {{data, ids}}, NewCell(DType::kFloat, Extent::kWhole));
  }

  StatusOr<int> Access(const FunctionValue& step, std::span<const int64_t>& operands) {
    const int64_t number = step.attrs["variable"].AsInt();
    const DType type = step.attrs["dtype"].AsType();
    RN_REQUIRE(number >= 0 && number < std::ssize(program_.variable_types) &&
                   kFloatAndDouble.contains(type),
               "a group cannot run ", step);
    const int variable = program_.first_variable() + static_cast<int>(number);
    DType& held = program_.variable_types[number];
    RN_REQUIRE(held == DType::kInvalid || held == type, "the variable ", number, " has two types");
    held = cells_[variable].type = type;
    if (step.name == "ReadVariableOp")
      return Emit({Action::kCopy}, {{variable}}, NewCell(type, Extent::kWhole));

    RN_ASSIGN_OR_RETURN(const int value, TakeOperand(operands));
    RN_REQUIRE(cells_[value].type == type && cells_[value].extent == Extent::kWhole, step.name,
               " needs a value of the variable's type and shape");
    if (step.name == "AssignVariableOp") return Emit({Action::kCopy}, {{value}}, variable);
    const bool adds = step.name == "AssignAddVariableOp";
    RN_REQUIRE(adds || step.name == "AssignSubVariableOp", "a group cannot run ", step);
    const auto kernel = FusableKernel(adds ? "AddV2" : "Sub", {{"T", type}});
    RN_REQUIRE(kernel != nullptr, step.name, " cannot be fused");
    return Emit({.loop = kernel->function().loop}, {{variable, value}}, variable);
  }

  void FindLastUses() {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      for (const int operand : program_.instructions[i].operands) cells_[operand].last_use = i;
    }
  }

  // Only neighbours merge, since a variable may change between any others.
  void MergeNeighbours() {
    std::vector<Instruction> kept;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      Instruction second = program_.instructions[i];
      if (i > 0) {
        const Instruction& first = kept.back();
        const Cell& between = cells_[first.result];
        if (between.place == kNone && between.last_use == i &&
            first.is_for_rows == second.is_for_rows && MergeInto(second, first, first.result)) {
          kept.pop_back();
        }
      }
      kept.push_back(second);
    }
    program_.instructions = std::move(kept);
  }

  // A read needs its copy only if the variable changes before the read's last use.
  void ReadVariablesInPlace() {
    std::vector<Instruction>& instructions = program_.instructions;
    for (int i = 0; i < std::ssize(instructions); ++i) {
      Cell& copy = cells_[instructions[i].result];
      if (instructions[i].action != Action::kCopy || copy.place != kNone) continue;
      const int variable = instructions[i].operands[0];
      const auto writes = [&](const Instruction& later) { return later.result == variable; };
      const auto end = instructions.begin() + std::max(i, copy.last_use);
      if (std::none_of(instructions.begin() + i, end, writes)) copy.place = variable;
    }
  }

  void FindDonors() {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Cell& result = cells_[program_.instructions[i].result];
      if (result.place < program_.first_output() || result.extent != Extent::kWhole) continue;
      for (int input = 0; input < std::ssize(program_.inputs); ++input) {
        const Cell& donor = cells_[input];
        if (donor.extent == Extent::kWhole && donor.type == result.type && donor.last_use <= i &&
            program_.inputs[input].offset < 0)
          program_.outputs[result.place - program_.first_output()].donors.push_back(input);
      }
    }
  }

  // A map may write over an operand of its result's type, which keeps few registers in use.
  Status AssignPlaces() {
    std::vector<int> vacant;
    const auto vacate = [&](Cell& cell, int instruction) {
      if (cell.place < program_.first_register() || cell.last_use != instruction) return;
      vacant.push_back(cell.place);
      cell.last_use = kNone;
    };
    std::vector<Instruction> placed;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      Instruction instruction = program_.instructions[i];
      Cell& result = cells_[instruction.result];
      RN_REQUIRE(result.extent != Extent::kColumns || result.place != kNone,
                 "sums of columns must be an output");
      for (const int operand : instruction.operands) {
        if (instruction.action == Action::kMap && cells_[operand].type == result.type)
          vacate(cells_[operand], i);
      }
      if (result.place == kNone) {
        if (vacant.empty()) vacant.push_back(program_.first_register() + program_.num_registers++);
        result.place = vacant.back();
        if (result.last_use != kNone) vacant.pop_back();
      }
      for (uint16_t& operand : instruction.operands) {
        vacate(cells_[operand], i);
        operand = cells_[operand].place;
      }
      instruction.result = result.place;
      if (instruction.action != Action::kCopy || instruction.result != instruction.operands[0])
        placed.push_back(instruction);
    }
    program_.instructions = std::move(placed);
    return OkStatus();
  }

  GroupProgram& program_;
  std::vector<Cell> cells_;
  std::vector<int> values_;   // The cell of each input, and then of each step's result.
  std::vector<DType> types_;  // Those of the values.
  bool has_rows_ = false;
};

}  // namespace

StatusOr<GroupProgram> GroupProgram::Of(const AttrMap& attrs) {
  const std::vector<DType>& types = attrs["Tin"].AsTypes();
  const std::vector<int64_t>& extents = attrs["extents"].AsInts();
  const std::vector<FunctionValue>& steps = attrs["steps"].AsFunctions();
  const int64_t num_variables = attrs["N"].AsInt();
  RN_REQUIRE(types.size() <= element_group::kMaxInputs &&
                 steps.size() <= element_group::kMaxSteps &&
                 num_variables <= VariableUpdate::kMaxVariables,
             "too many inputs, steps or variables: ", types.size(), ", ", steps.size(), " and ",
             num_variables);
  GroupProgram program = {.shape = attrs["shape"].AsShape()};
  RN_REQUIRE(program.shape.rank() >= 1 && (num_variables == 0 || program.shape.IsFullyKnown()),
             "a group cannot have the shape ", program.shape);
  const std::vector<int64_t>& offsets = attrs["offsets"].AsInts();
  RN_REQUIRE(extents.size() == types.size() && offsets.size() == types.size(),
             "each input needs an extent and an offset");
  for (size_t i = 0; i < types.size(); ++i) {
    RN_REQUIRE(IsPlain(types[i]) && extents[i] >= 0 &&
                   extents[i] <= static_cast<int>(offsets[i] < 0 ? Extent::kOther : Extent::kWhole),
               "input ", i, " cannot be of type ", types[i], " and extent ", extents[i]);
    program.inputs.push_back({types[i], static_cast<Extent>(extents[i]), offsets[i]});
  }
  program.variable_types.resize(num_variables, DType::kInvalid);

  Assembler assembler(program);
  std::span<const int64_t> operands = attrs["operands"].AsInts();
  for (const FunctionValue& step : steps) RN_RETURN_IF_ERROR(assembler.Append(step, operands));
  RN_REQUIRE(operands.empty(), "no step takes the last ", operands.size(), " operands");
  const std::vector<DType>& result_types = attrs["Tout"].AsTypes();
  const std::vector<int64_t>& results = attrs["results"].AsInts();
  const std::vector<int64_t>& ranks = attrs["ranks"].AsInts();
  RN_REQUIRE(results.size() == result_types.size() && ranks.size() == results.size(),
             "each output needs a value and a rank");
  for (size_t i = 0; i < results.size(); ++i)
    RN_RETURN_IF_ERROR(assembler.AddOutput(results[i], result_types[i], ranks[i]));
  RN_RETURN_IF_ERROR(assembler.Finish());
  return program;
}

}  // namespace runnel::math
