#include "core/compiler/tasks.h"

#include <algorithm>
#include <climits>
#include <span>
#include <unordered_map>

#include "core/op/waiting.h"

namespace runnel::ir {
namespace {

constexpr int kNoTask = -1;

bool WaitsOrWakes(const Node* node) {
  if (node == nullptr) return false;
  if (node->kind == Kind::kOp) return node->op->Has(kWaitsOrWakes);
  return node->callee_waits_or_wakes || std::ranges::any_of(node->blocks, [](const Block* block) {
           return std::ranges::any_of(block->nodes, WaitsOrWakes);
         });
}

// A pure node may stand for several of the graph, and needs nothing but its inputs.
bool KeepsItsPlace(const Node& node) {
  return !node.IsPureOp() && node.origin.point != Precedence::kNone;
}

void RemoveRepeats(std::vector<int>& tasks) {
  std::ranges::sort(tasks);
  tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
  std::erase(tasks, kNoTask);
}

class TaskPlanner {
 public:
  TaskPlanner(std::span<Node* const> nodes, const Precedence& precedence)
      : precedence_(precedence) {
    for (const Node* node : nodes) {
      if (KeepsItsPlace(*node)) first_point_ = std::min(first_point_, node->origin.point);
    }
  }

  void Add(Node& node, std::span<Value* const> reads) {
    PlannedTask task{.node = &node};
    for (const Value* value : reads) task.after.push_back(TaskThatMakes(value));
    task.after.push_back(TaskThatMakes(node.guard));
    if (KeepsItsPlace(node)) {
      int& last_of_point = LastTaskOf(node.origin.point);
      task.after.push_back(std::exchange(last_of_point, NextTask()));
    }
    RemoveRepeats(task.after);
    tasks_of_nodes_[&node] = NextTask();
    tasks_.push_back(std::move(task));
  }

  std::vector<PlannedTask> TakeTasks() { return std::move(tasks_); }

 private:
  int NextTask() const { return static_cast<int>(tasks_.size()); }

  int TaskThatMakes(const Value* value) const {
    const auto found = tasks_of_nodes_.find(value != nullptr ? value->producer : nullptr);
    return found != tasks_of_nodes_.end() ? found->second : kNoTask;
  }

  // The task whose end means that the point's nodes so far, and all that they follow, have run.
  int& LastTaskOf(int point) {
    while (first_point_ + std::ssize(last_tasks_) <= point) {
      std::vector<int> after;
      const int next_point = first_point_ + static_cast<int>(last_tasks_.size());
      for (const int earlier : precedence_.EarlierThan(next_point)) {
        if (earlier >= first_point_) after.push_back(last_tasks_[earlier - first_point_]);
      }
      RemoveRepeats(after);
      if (after.size() > 1) {
        last_tasks_.push_back(NextTask());
        tasks_.push_back({.after = std::move(after)});
      } else {
        last_tasks_.push_back(after.empty() ? kNoTask : after[0]);
      }
    }
    return last_tasks_[point - first_point_];
  }

  const Precedence& precedence_;
  int first_point_ = INT_MAX;
  std::vector<int> last_tasks_;  // For each point from the first on.
  std::unordered_map<const Node*, int> tasks_of_nodes_;
  std::vector<PlannedTask> tasks_;
};

// Whether each task that may wait or wake comes after the one before it, at some remove.
bool AreInSequence(std::span<const PlannedTask> tasks) {
  std::vector<int> latest_before(tasks.size(), kNoTask);  // The latest such task that each follows.
  int latest = kNoTask;
  for (int i = 0; i < std::ssize(tasks); ++i) {
    for (const int earlier : tasks[i].after)
      latest_before[i] = std::max(latest_before[i], latest_before[earlier]);
    if (!WaitsOrWakes(tasks[i].node)) continue;
    if (latest_before[i] != latest) return false;
    latest = latest_before[i] = i;
  }
  return true;
}

}  // namespace

std::vector<PlannedTask> PlanTasks(const Block& block, const Precedence& precedence,
                                   FunctionRef<const std::vector<Value*>&(Node&)> reads_of) {
  const auto first = std::ranges::find_if(block.nodes, WaitsOrWakes);
  if (first == block.nodes.end()) return {};
  const std::span<Node* const> nodes(
      first, std::find_if(block.nodes.rbegin(), block.nodes.rend(), WaitsOrWakes).base());
  TaskPlanner planner(nodes, precedence);
  for (Node* node : nodes) planner.Add(*node, reads_of(*node));
  std::vector<PlannedTask> tasks = planner.TakeTasks();
  if (AreInSequence(tasks)) tasks.clear();
  return tasks;
}

}  // namespace runnel::ir
