// Stages the feeds, and records or replays the run.
#include "core/runtime/replayer.h"

#include <algorithm>

namespace runnel {

Status Replayer::Run(const Program& program, std::span<Tensor> slots,
                     std::span<const Tensor* const> feeds, std::span<Tensor> results,
                     const RunEnvironment& environment, std::vector<StepRecord>* trace) {
  Device& device = *program.replaying_device;
  Take& take = TakeFor(feeds, device);
  for (size_t i = 0; i < feeds.size(); ++i) {
    TransferElements(*feeds[i], 0, take.feeds[i], 0, feeds[i]->num_elements());
  }
  const auto execute = [&](std::span<Tensor> own_slots, std::span<Tensor> own_results) {
    for (size_t i = 0; i < feeds.size(); ++i) own_slots[program.main.parameters[i]] = take.feeds[i];
    return Execute(program, program.main, own_slots, own_results, environment, trace);
  };

  if (take.has_run && !take.is_unrecordable && take.recording == nullptr && trace == nullptr) {
    std::vector<Tensor> spare_slots(slots.begin(), slots.end());  // A failure would spoil them.
    take.results.resize(results.size());
    RN_RETURN_IF_ERROR(Record(device, take, [&] { return execute(spare_slots, take.results); }));
  }
  bool has_results = false;
  if (take.recording != nullptr && trace == nullptr) {
    RN_RETURN_IF_ERROR(take.recording->Replay());
    std::ranges::copy(take.results, results.begin());
    // The program has no effects, so an ordinary run can follow, to say which check has failed.
    has_results = !DeferredChecks::IsSet(take.error_word);
  }
  if (!has_results) {
    std::ranges::fill(results, Tensor());
    RN_RETURN_IF_ERROR(execute(slots, results));
    take.has_run = true;
  }
  for (Tensor& result : results) result = result.MovedTo(nullptr);
  return OkStatus();
}

Status Replayer::Record(Device& device, Take& take, const std::function<Status()>& execute) {
  const DeferredChecks deferred(take.error_word);
  auto recording = device.Record(execute);
  if (recording.ok()) {
    take.recording = *std::move(recording);
    return OkStatus();
  }
  take.results.clear();
  take.error_word.Reset();
  const StatusCode code = recording.status().code();
  if (code == StatusCode::kCancelled || code == StatusCode::kDeadlineExceeded) {
    return recording.status();
  }
  take.is_unrecordable = true;
  // A run that is too large to keep its memory spends little of its time on launches.
  if (code == StatusCode::kResourceExhausted) return OkStatus();
  return device.NoteFallback(StrCat("a request is not replayed: ", recording.status().message()));
}

Replayer::Take& Replayer::TakeFor(std::span<const Tensor* const> feeds, Device& device) {
  const auto found = std::ranges::find_if(takes_, [&](const Take& take) {
    return std::ranges::equal(take.feeds, feeds, {}, &Tensor::shape, &Tensor::shape);
  });
  if (found != takes_.end()) {
    std::rotate(found, found + 1, takes_.end());
    return takes_.back();
  }
  if (takes_.size() == kMaxTakes) takes_.erase(takes_.begin());
  Take take;
  for (const Tensor* feed : feeds) {
    take.feeds.push_back(Tensor::In(&device, feed->dtype(), feed->shape()));
  }
  return takes_.emplace_back(std::move(take));
}

}  // namespace runnel
