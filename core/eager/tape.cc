// Reverse-mode differentiation over a list of executed ops.
#include "core/eager/tape.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "core/base/os/fork_delay.h"
#include "core/graph/registered_gradient.h"
#include "core/op/gradient.h"
#include "core/op/variable.h"

namespace runnel::eager {
namespace {

using IdSet = std::unordered_set<uint64_t>;

bool CarriesGradient(DType type) {
  return (kFloatTypes | kComplexTypes | kHandleTypes).contains(type);
}

// A resource goes by its address, which is even; NewTensorId gives odd numbers. A variable's
// earlier state has the variable's address as its id.
uint64_t IdOf(const Handle& resource) { return reinterpret_cast<uintptr_t>(resource.get()); }

uint64_t IdOf(const TapedTensor& value) {
  const Tensor& tensor = value.tensor;
  const bool is_earlier_state = value.id != 0 && value.id % 2 == 0;
  if (tensor.dtype() != DType::kResource || tensor.num_elements() != 1 || is_earlier_state)
    return value.id;
  return IdOf(tensor.scalar<Handle>());
}

bool IsAmong(const TapedTensor& value, const IdSet& ids) {
  return IdOf(value) != 0 && ids.contains(IdOf(value));
}

bool AnyAmong(std::span<const TapedTensor> values, const IdSet& ids) {
  return std::ranges::any_of(values, [&](const TapedTensor& value) { return IsAmong(value, ids); });
}

bool NamesAnyAmong(const Application& application, const IdSet& ids) {
  return std::ranges::any_of(application.named_variables, [&](const VariableState& state) {
    return ids.contains(IdOf(state.variable));
  });
}

bool DependsOnAny(const Application& application, const IdSet& ids) {
  return AnyAmong(application.inputs, ids) || NamesAnyAmong(application, ids);
}

// Appends the state of each variable in `tensor`. A value is shared with its variable until that is
// written, so keeping it copies nothing now.
void NoteVariables(const Tensor& tensor, bool keeps_values, std::vector<VariableState>& states) {
  if (tensor.dtype() != DType::kResource) return;
  for (const Handle& handle : tensor.flat<Handle>()) {
    const auto* variable = dynamic_cast<const Variable*>(handle.get());
    if (variable == nullptr) continue;
    states.push_back({handle, variable->version(), keeps_values ? variable->Peek() : Tensor()});
  }
}

bool HasChanged(const VariableState& state) {
  return static_cast<const Variable&>(*state.variable).version() != state.version;
}

// The inputs, where each variable that has been written since is replaced by a new one that holds
// the value which the op saw.
std::vector<TapedTensor> InputsAsTheyWere(const Application& application) {
  std::unordered_map<const Object*, Handle> earlier;
  for (const VariableState& state : application.given_variables) {
    if (!HasChanged(state)) continue;
    auto copy = std::make_shared<Variable>(static_cast<const Variable&>(*state.variable).name());
    if (state.value.has_value()) copy->Assign(state.value);
    earlier.emplace(state.variable.get(), std::move(copy));
  }
  std::vector<TapedTensor> inputs = application.inputs;
  for (TapedTensor& input : inputs) {
    if (earlier.empty() || input.tensor.dtype() != DType::kResource) continue;
    input = {input.tensor.Clone(), IdOf(input)};
    for (Handle& handle : input.tensor.flat<Handle>()) {
      if (earlier.contains(handle.get())) handle = earlier[handle.get()];
    }
  }
  return inputs;
}

// Whether running a function again would read the same values through InputsAsTheyWere.
Status CheckCanRunAgain(const Application& application) {
  for (const VariableState& state : application.named_variables) {
    if (!HasChanged(state)) continue;
    return FailedPrecondition("the variable ", static_cast<const Variable&>(*state.variable).name(),
                              ", which it uses by name, has been written since; pass the "
                              "variable as an argument, or ask for the gradient first");
  }
  const auto holds_resources = [](const Handle& held) { return held && held->holds_resources(); };
  for (const TapedTensor& input : application.inputs) {
    if (input.tensor.dtype() == DType::kVariant &&
        std::ranges::any_of(input.tensor.flat<Handle>(), holds_resources)) {
      return Unimplemented("it takes a resource inside a list or optional");
    }
  }
  return OkStatus();
}

void AddOutputs(const Application& application, IdSet& ids) {
  for (const TapedTensor& output : application.outputs) {
    if (CarriesGradient(output.tensor.dtype())) ids.insert(IdOf(output));
  }
}

// Executes each op at once, in view of all tapes but one.
class EagerBuilder final : public Builder {
 public:
  EagerBuilder(Recorder& recorder, const Tape* blind) : recorder_(recorder), blind_(blind) {}

  // A tensor without a value is an absent Value.
  Value Wrap(const TapedTensor& value) {
    return value.tensor.has_value() ? Value{this, &values_.emplace_back(value)} : Value{this};
  }
  std::vector<Value> WrapAll(std::span<const TapedTensor> values) {
    std::vector<Value> wrapped;
    wrapped.reserve(values.size());
    for (const TapedTensor& value : values) wrapped.push_back(Wrap(value));
    return wrapped;
  }
  static const TapedTensor& Unwrap(Value value) { return *static_cast<TapedTensor*>(value.source); }

 private:
  StatusOr<std::vector<Value>> Add(const Op& op, std::span<const Value> inputs,
                                   AttrMap attrs) override {
    if (op.name() == "Const") return std::vector{Wrap({attrs["value"].AsTensor()})};
    Application application;
    std::vector<Tensor> slots;
    for (const Value& input : inputs) {
      slots.push_back(application.inputs.emplace_back(Unwrap(input)).tensor);
    }
    RN_ASSIGN_OR_RETURN(application.op,
                        recorder_.context().Prepare(
                            &op == last_found_.get() ? last_found_ : Unowned(&op), attrs, slots));
    slots.resize(inputs.size() + application.op->output_types.size());
    RN_RETURN_IF_ERROR(recorder_.context().Run(*application.op, slots));
    for (Tensor& output : std::span(slots).subspan(inputs.size())) {
      application.outputs.push_back({std::move(output)});
    }
    RN_RETURN_IF_ERROR(recorder_.Record(application, blind_));
    return WrapAll(application.outputs);
  }

  StatusOr<const Op*> Find(std::string_view op) override {
    RN_ASSIGN_OR_RETURN(last_found_, recorder_.context().Find(op));
    return last_found_.get();
  }
  DType TypeOf(Value value) override { return Unwrap(value).tensor.dtype(); }
  PartialShape ShapeOf(Value value) override { return Unwrap(value).tensor.shape(); }
  // A rule must not fold what another tape differentiates.
  std::optional<Tensor> ConstantOf(Value value) override {
    const TapedTensor& known = Unwrap(value);
    if (IdOf(known) != 0 && CarriesGradient(known.tensor.dtype())) return std::nullopt;
    return known.tensor.MovedTo(nullptr);
  }

  Recorder& recorder_;
  const Tape* blind_;
  std::deque<TapedTensor> values_;
  std::shared_ptr<const Op> last_found_;
};

// One computation of gradients.
class BackwardPass {
 public:
  BackwardPass(Recorder& recorder, const Tape* tape, IdSet sources)
      : recorder_(recorder), tape_(tape), sources_(std::move(sources)), relevant_(sources_) {}

  // Call for each application in order. Returns whether it depends on a source.
  bool Follow(const Application& application) {
    if (!DependsOnAny(application, relevant_)) return false;
    AddOutputs(application, relevant_);
    return true;
  }

  Status Seed(const TapedTensor& target, const TapedTensor& weight) {
    RN_REQUIRE(!weight.tensor.has_value() || (weight.tensor.dtype() == target.tensor.dtype() &&
                                              weight.tensor.shape() == target.tensor.shape()),
               "the weight of a target ", target.tensor, " must be like it, but is ",
               weight.tensor);
    if (!IsAmong(target, relevant_)) return OkStatus();
    EagerBuilder builder(recorder_, tape_);
    const Value given = builder.Wrap(weight);
    Accumulate(builder, target, given ? given : builder.Apply("OnesLike", {builder.Wrap(target)}));
    return builder.status();
  }

  // Moves the gradients at an application's outputs to its inputs.
  Status Propagate(const Application& application) {
    EagerBuilder builder(recorder_, tape_);
    std::vector<Value> at_outputs;
    for (const TapedTensor& output : application.outputs) {
      // All handles to a variable share one gradient, which is already where it belongs.
      const bool is_variable = output.tensor.dtype() == DType::kResource;
      at_outputs.push_back(is_variable ? Value{&builder} : builder.Wrap(GradientOf(output)));
      if (!IsAmong(output, sources_)) gradients_.erase(IdOf(output));
    }
    if (std::ranges::none_of(at_outputs, [](Value value) { return static_cast<bool>(value); })) {
      return OkStatus();
    }
    if (application.op == nullptr)
      return Unimplemented("no gradient passes through the work of a custom device");
    if (NamesAnyAmong(application, relevant_)) {
      return Unimplemented(application.op->op->name(), " uses a variable by name, and so has no ",
                           "gradient for it; pass the variable as an argument");
    }
    std::vector<bool> wanted;
    for (const TapedTensor& input : application.inputs) wanted.push_back(IsAmong(input, relevant_));
    const PreparedOp& prepared = *application.op;
    GradientContext context(builder, *prepared.op, prepared.attrs,
                            builder.WrapAll(InputsAsTheyWere(application)),
                            builder.WrapAll(application.outputs), std::move(at_outputs), wanted);
    RN_RETURN_IF_ERROR(ApplyRule(application, context));
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) Accumulate(builder, application.inputs[i], context.input_gradients()[i]);
    }
    return WithContext(builder.status(), "the gradient of ", prepared.op->name());
  }

  TapedTensor GradientOf(const TapedTensor& value) const {
    const auto found = gradients_.find(IdOf(value));
    return found != gradients_.end() ? found->second : TapedTensor();
  }

 private:
  Status ApplyRule(const Application& application, GradientContext& context) {
    const PreparedOp& prepared = *application.op;
    const Op& op = *prepared.op;
    if (GradientNameOf(op.name(), prepared.attrs).empty()) {
      if (op.entry != nullptr && op.entry->gradient != nullptr) {
        op.entry->gradient(context);
        return OkStatus();
      }
      if (prepared.program == nullptr) return NotFound("No gradient defined for op: ", op.name());
    }
    Status status = CheckCanRunAgain(application);
    if (status.ok()) status = CallGradientFunction(prepared, context);
    return WithContext(status, "the gradient of ", op.name());
  }

  Status CallGradientFunction(const PreparedOp& prepared, GradientContext& context) {
    std::vector<Value> arguments;
    std::vector<bool> wanted;
    for (int i = 0; i < context.num_inputs(); ++i) {
      arguments.push_back(context.input(i));
      wanted.push_back(context.wants(i));
    }
    std::vector<DType> seed_types(context.num_outputs(), DType::kInvalid);
    for (int i = 0; i < context.num_outputs(); ++i) {
      if (context.has_gradient(i))
        seed_types[i] = arguments.emplace_back(context.gradient(i)).type();
    }
    RN_ASSIGN_OR_RETURN(const GradientFunction gradient,
                        recorder_.context().GradientOf(prepared, wanted, seed_types));
    const std::vector<DType>& types = gradient.gradient_types;
    const auto count = static_cast<int>(std::ranges::count_if(types, IsValid));
    const std::vector<Value> results = context.builder().ApplyAll(
        gradient.function.name, count, arguments, gradient.function.attrs);
    auto next = results.begin();
    for (int i = 0; i < context.num_inputs(); ++i) {
      if (IsValid(types[i])) context.Set(i, *next++);
    }
    return OkStatus();
  }

  void Accumulate(EagerBuilder& builder, const TapedTensor& value, Value gradient) {
    if (!gradient) return;
    if (const Value earlier = builder.Wrap(GradientOf(value))) {
      gradient = builder.Apply("AddN", {earlier, gradient});
    }
    if (gradient) gradients_[IdOf(value)] = EagerBuilder::Unwrap(gradient);
  }

  Recorder& recorder_;
  const Tape* tape_;
  const IdSet sources_;
  IdSet relevant_;  // The sources, and all that depends on them.
  std::unordered_map<uint64_t, TapedTensor> gradients_;
};

}  // namespace

uint64_t NewTensorId() {
  static constinit std::atomic<uint64_t> next{1};
  return next.fetch_add(2, std::memory_order_relaxed);
}

Status Recorder::Record(Application& application, const Tape* except) {
  const auto differentiable = [](const TapedTensor& output) {
    return CarriesGradient(output.tensor.dtype());
  };
  if (std::ranges::none_of(application.outputs, differentiable)) return OkStatus();
  const ForkDelay delay;
  if (application.op != nullptr) {
    RN_ASSIGN_OR_RETURN(const auto named, context_->VariablesNamedIn(*application.op));
    for (const Tensor& handle : named)
      NoteVariables(handle, /*keeps_values=*/false, application.named_variables);
  }
  std::shared_ptr<const Application> shared;
  const std::scoped_lock lock(mutex_);
  for (Tape* tape : tapes_) {
    if (tape == except || !DependsOnAny(application, tape->tracked_)) continue;
    if (shared == nullptr) {
      for (TapedTensor& output : application.outputs) output.id = NewTensorId();
      for (const TapedTensor& input : application.inputs)
        NoteVariables(input.tensor, /*keeps_values=*/true, application.given_variables);
      shared = std::make_shared<Application>(application);
    }
    tape->applications_.push_back(shared);
    AddOutputs(application, tape->tracked_);
  }
  return OkStatus();
}

Tape::Tape(std::shared_ptr<Recorder> recorder) : recorder_(std::move(recorder)) {
  const ForkDelay delay;
  const std::scoped_lock lock(recorder_->mutex_);
  recorder_->tapes_.push_back(this);
  recorder_->is_recording_ = true;
}

Tape::~Tape() {
  const ForkDelay delay;
  const std::scoped_lock lock(recorder_->mutex_);
  std::erase(recorder_->tapes_, this);
  recorder_->is_recording_ = !recorder_->tapes_.empty();
}

Status Tape::Watch(const TapedTensor& source) {
  RN_REQUIRE(CarriesGradient(source.tensor.dtype()), "a tensor ", source.tensor,
             " has no gradient, so it cannot be watched");
  const ForkDelay delay;
  const std::scoped_lock lock(recorder_->mutex_);
  if (source.tensor.dtype() == DType::kResource) watched_variables_.push_back(source.tensor);
  tracked_.insert(IdOf(source));
  return OkStatus();
}

StatusOr<std::vector<TapedTensor>> Tape::Gradients(std::span<const TapedTensor> targets,
                                                   std::span<const TapedTensor> weights,
                                                   std::span<const TapedTensor> sources) const {
  const ForkDelay delay;
  IdSet source_ids;
  std::vector<std::shared_ptr<const Application>> path;
  {
    const std::scoped_lock lock(recorder_->mutex_);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!IsAmong(sources[i], tracked_)) {
        return FailedPrecondition("source ", i, " is neither watched by the tape nor computed ",
                                  "from anything that is");
      }
      source_ids.insert(IdOf(sources[i]));
    }
    path = applications_;
  }
  BackwardPass pass(*recorder_, this, std::move(source_ids));
  for (auto& application : path) {
    if (!pass.Follow(*application)) application = nullptr;
  }
  for (size_t i = 0; i < targets.size(); ++i) RN_RETURN_IF_ERROR(pass.Seed(targets[i], weights[i]));
  for (; !path.empty(); path.pop_back()) {
    if (path.back() != nullptr) RN_RETURN_IF_ERROR(pass.Propagate(*path.back()));
  }
  std::vector<TapedTensor> gradients;
  gradients.reserve(sources.size());
  for (const TapedTensor& source : sources) gradients.push_back(pass.GradientOf(source));
  return gradients;
}

}  // namespace runnel::eager
