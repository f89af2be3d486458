#include "core/runtime/prepared_values.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include "core/op/cancellation.h"
#include "core/tensor/buffer_pool.h"

namespace runnel {
namespace {

// The compiler makes small constants anew for each program, so they are told apart by their
// contents. Larger ones share the graph's memory.
constexpr size_t kMaxComparedBytes = 8192;

constexpr std::chrono::milliseconds kCancellationPollTime{5};

}  // namespace

size_t PreparedValues::RecipeHash::operator()(const Recipe& recipe) const {
  size_t hash = std::hash<std::string>()(recipe.op_name) ^ recipe.attrs.Hash();
  const auto add = [&](const void* address, int offset) {
    hash = hash * 1'000'003 + reinterpret_cast<uintptr_t>(address) + offset;
  };
  add(recipe.address, 0);
  for (const Key& input : recipe.inputs) add(input.entry, input.output);
  return hash;
}

std::shared_ptr<PreparedValues> PreparedValues::In(ResourceManager& resources) {
  return resources.GetOrCreate<PreparedValues>("",
                                               [] { return std::make_shared<PreparedValues>(); });
}

void PreparedValues::BeforeWrite(const Variable& variable) noexcept {
  const BufferPool::Scope heap(nullptr);  // The writer's pool would hoard the old weights.
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find({.address = &variable});
  if (found == entries_.end()) return;
  Entry& source = *found->second;
  for (const Lease* lease : source.watchers) lease->before_write_();
  Outdate(source);
  CompareWithBudget();
}

// The entries that wait for their turn are linked to one another, since a write must not allocate.
void PreparedValues::Outdate(Entry& source) {
  source.is_outdated = true;
  for (Entry* pending = &source; pending != nullptr;) {
    Entry& entry = *pending;
    pending = std::exchange(entry.next_to_outdate, nullptr);
    for (Output& output : entry.outputs) Drop(output);
    for (Entry* dependent : entry.dependents) {
      if (!std::exchange(dependent->is_outdated, true))
        dependent->next_to_outdate = std::exchange(pending, dependent);
    }
  }
}

void PreparedValues::Drop(Output& output) {
  output.value.Reset();
  held_bytes_ -= std::exchange(output.bytes, 0);
}

void PreparedValues::Release(Entry& entry) {
  if (--entry.num_leases > 0) return;
  for (Output& output : entry.outputs) Drop(output);
  for (const Key& input : entry.recipe->inputs) input.entry->dependents.erase(&entry);
  source_bytes_ -= entry.source_bytes;
  entries_.erase(entries_.find(*entry.recipe));
}

void PreparedValues::CompareWithBudget() {
  const size_t budget = kBaseBudget + kBudgetPerSourceByte * std::max(source_bytes_, largest_need_);
  is_over_budget_.store(held_bytes_ > budget, std::memory_order_relaxed);
}

PreparedValues::Lease::Lease(std::shared_ptr<PreparedValues> table, size_t program_bytes,
                             std::function<void()> before_write)
    : table_(std::move(table)),
      program_bytes_(program_bytes),
      before_write_(std::move(before_write)) {
  const std::scoped_lock lock(table_->mutex_);
  table_->held_bytes_ += program_bytes_;
  table_->largest_need_ = std::max(table_->largest_need_, program_bytes_);
  table_->CompareWithBudget();
}

PreparedValues::Lease::~Lease() {
  const BufferPool::Scope heap(nullptr);
  const std::scoped_lock lock(table_->mutex_);
  for (const Key& key : kept_) {
    Output& output = key.entry->outputs[key.output];
    if (--output.num_keepers == 0) table_->Drop(output);
  }
  for (Entry* entry : std::views::reverse(entries_)) {
    entry->watchers.erase(this);
    table_->Release(*entry);
  }
  table_->held_bytes_ -= program_bytes_;
  table_->CompareWithBudget();
}

// Whichever allocation fails, the destructor can undo what was done before.
PreparedValues::Entry& PreparedValues::Lease::Add(Recipe recipe, const Tensor& source,
                                                  size_t source_bytes) {
  if (entries_.size() == entries_.capacity()) entries_.reserve(2 * entries_.size() + 1);
  auto found = table_->entries_.find(recipe);
  if (found == table_->entries_.end()) {
    auto fresh = std::make_unique<Entry>();
    fresh->source = source;
    fresh->outputs.resize(recipe.output_types.size());
    found = table_->entries_.emplace(std::move(recipe), std::move(fresh)).first;
    found->second->recipe = &found->first;
  }
  Entry& entry = *entries_.emplace_back(found->second.get());
  ++entry.num_leases;
  if (source_bytes > entry.source_bytes)
    table_->source_bytes_ += source_bytes - std::exchange(entry.source_bytes, source_bytes);
  for (const Key& input : entry.recipe->inputs) input.entry->dependents.insert(&entry);
  return entry;
}

PreparedValues::Key PreparedValues::Lease::AddConstant(const Tensor& constant) {
  Recipe recipe;
  if (constant.byte_size() <= kMaxComparedBytes) {
    recipe.attrs = {{"value", constant}};
  } else {
    recipe.address = constant.bytes();
    recipe.attrs = {{"dtype", constant.dtype()}, {"shape", PartialShape(constant.shape())}};
  }
  const std::scoped_lock lock(table_->mutex_);
  return {&Add(std::move(recipe), constant, constant.byte_size())};
}

PreparedValues::Key PreparedValues::Lease::AddVariable(const std::shared_ptr<Variable>& variable,
                                                       size_t bytes_used) {
  const Tensor handle = Tensor::OfHandle(DType::kResource, variable);
  const std::scoped_lock lock(table_->mutex_);
  Entry& entry = Add({.address = variable.get()}, handle, bytes_used);
  if (entry.watchers.insert(this).second) variables_.push_back(variable.get());
  return {&entry};
}

PreparedValues::Key PreparedValues::Lease::AddStep(std::string_view op_name,
                                                   const BoundKernel& kernel,
                                                   std::vector<Key> inputs) {
  Recipe recipe = {std::string(op_name), kernel.device, kernel.attrs, kernel.output_types,
                   std::move(inputs)};
  const std::scoped_lock lock(table_->mutex_);
  return {&Add(std::move(recipe), {}, 0)};
}

void PreparedValues::Lease::Keep(Key key) {
  const std::scoped_lock lock(table_->mutex_);
  kept_.push_back(key);
  ++key.entry->outputs[key.output].num_keepers;
}

StatusOr<std::unique_lock<std::timed_mutex>> PreparedValues::Lease::Begin(
    const Cancellation* cancellation) {
  std::unique_lock computing(table_->computing_, std::try_to_lock);
  while (!computing.owns_lock() && !computing.try_lock_for(kCancellationPollTime)) {
    if (cancellation != nullptr) RN_RETURN_IF_ERROR(cancellation->Check());
  }
  {
    const std::scoped_lock lock(table_->mutex_);
    for (Entry* entry : entries_) entry->is_outdated = false;
  }
  for (Variable* variable : variables_) variable->Watch(table_);
  return computing;
}

Tensor PreparedValues::Lease::Find(Key key) const {
  const std::scoped_lock lock(table_->mutex_);
  return key.entry->outputs[key.output].value;
}

void PreparedValues::Lease::Store(Key key, const Tensor& value, size_t bytes) {
  const std::scoped_lock lock(table_->mutex_);
  Output& output = key.entry->outputs[key.output];
  if (key.entry->is_outdated || output.value.has_value()) return;
  output.value = value;
  output.bytes = bytes;
  table_->held_bytes_ += bytes;
}

void PreparedValues::Lease::Finish() {
  const std::scoped_lock lock(table_->mutex_);
  for (Entry* entry : entries_) {
    for (Output& output : entry->outputs) {
      if (output.num_keepers == 0) table_->Drop(output);
    }
  }
  size_t need = program_bytes_;
  for (const Key& key : kept_) need += key.entry->outputs[key.output].bytes;
  table_->largest_need_ = std::max(table_->largest_need_, need);
  table_->CompareWithBudget();
}

}  // namespace runnel
