#include "mpi/engine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <variant>

#include "tensorflow/c/runnel.h"

namespace runnel::mpi {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

std::string ToText(const Key& key) {
  return std::string(key.is_gradient ? "the gradient of " : "") + "instance " +
         std::to_string(key.instance) + " of group " + std::to_string(key.group);
}

std::string ToText(const std::vector<int>& ranks) {
  std::string text;
  for (const int rank : ranks) text += (text.empty() ? "rank " : ", ") + std::to_string(rank);
  return text;
}

Error GaveUp(int rank) {
  return {TF_ABORTED, "rank " + std::to_string(rank) + " has given up on it"};
}

}  // namespace

void Report(TF_OpKernelContext* context, const Error& error) {
  if (!error) return;
  const Status status;
  TF_SetStatus(status, error.code, error.message.c_str());
  TF_OpKernelContext_Failure(context, status);
}

void Waiter::Finish(const Error& error) const {
  Report(context, error);
  TF_RunAsyncOpKernelDoneCallback(done);
}

Engine& Engine::Get() {
  using Outcome = std::variant<Engine*, Error>;
  static const Outcome& outcome = *new Outcome([]() -> Outcome {
    try {
      return new Engine;
    } catch (const Error& error) {
      return error;
    }
  }());
  if (const Error* error = std::get_if<Error>(&outcome)) throw Error(*error);
  return *std::get<Engine*>(outcome);
}

Engine::Engine() : network_(Stop), process_(getpid()), thread_(&Engine::Work, this) {
  if (network_.has_started_mpi()) std::atexit(Stop);
}

void Engine::Stop() {
  Engine& engine = Get();
  if (engine.process_ != getpid()) return;  // A forked child is no rank.
  try {
    {
      const std::scoped_lock lock(engine.mutex_);
      engine.FailAll({TF_CANCELLED, "MPI is ending"});
    }
    engine.has_work_.notify_one();
    engine.thread_.join();
    engine.network_.Leave();
  } catch (...) {  // NOLINT(bugprone-empty-catch): MPI has failed, and mpiexec will say so.
  }
}

void Engine::Submit(std::unique_ptr<Collective> collective, std::optional<Clock::duration> timeout,
                    Waiter waiter) {
  if (process_ != getpid()) throw Error{TF_FAILED_PRECONDITION, "a forked process cannot use MPI"};
  const std::scoped_lock lock(mutex_);
  if (fatal_) throw Error(fatal_);
  const auto operation = std::make_shared<Operation>();
  operation->announcement = {Message::Type::kAnnounce, network_.NewTag(), collective->key(),
                             collective->description(), rank()};
  operation->collective = std::move(collective);
  operation->waiter = waiter;
  last_event_ = Clock::now();
  operation->deadline = last_event_ + timeout.value_or(default_timeout_);
  submitted_.push_back(operation);
  has_work_.notify_one();
}

// ---- The thread ----

void Engine::Work() {
  std::unique_lock lock(mutex_);
  while (!fatal_) {
    try {
      if (Poll()) last_event_ = Clock::now();
    } catch (const Error& error) {
      return FailAll(error);
    } catch (const std::bad_alloc&) {
      return FailAll({TF_RESOURCE_EXHAUSTED, "out of memory"});
    }
    const Clock::duration pause = Pause(Clock::now() - last_event_);
    if (pause > Clock::duration::zero()) {
      has_work_.wait_for(lock, pause);
    } else {
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
}

// MPI moves data only while it is polled. Waiting for a slower rank should leave it the core.
Clock::duration Engine::Pause(Clock::duration quiet_for) const {
  if (unfinished_.empty()) return milliseconds(20);
  const bool moves_data = std::ranges::any_of(
      unfinished_, [](const OperationPtr& operation) { return !operation->tags.empty(); });
  if (quiet_for < (moves_data ? microseconds(50'000) : microseconds(200))) return {};
  return std::min<Clock::duration>(quiet_for / 32, milliseconds(1));
}

bool Engine::Poll() {
  bool has_progressed = !submitted_.empty();
  while (!submitted_.empty()) {
    unfinished_.splice(unfinished_.end(), submitted_, submitted_.begin());
    Admit(unfinished_.back());
  }
  while (const std::optional<Message> message = network_.Receive()) {
    has_progressed = true;
    if (message->type == Message::Type::kJoin) {
      Join(message->key.group, message->sender, message->description.terms.group_size);
    } else if (message->type == Message::Type::kAnnounce) {
      queues_[message->key].others[message->sender].push_back(*message);
      Match(message->key);
    } else {
      Withdraw(*message);
    }
  }
  for (const OperationPtr& operation : unfinished_) has_progressed |= Advance(*operation);

  if (const Clock::time_point now = Clock::now(); now - last_check_ > milliseconds(2)) {
    last_check_ = now;
    if (!unfinished_.empty()) network_.WatchPeers(now);
    for (const OperationPtr& operation : unfinished_) {
      if (operation->collective == nullptr) continue;
      if (const Error error = CheckHopeful(*operation, now)) GiveUp(*operation, error);
    }
  }
  unfinished_.remove_if(
      [](const OperationPtr& operation) { return operation->collective == nullptr; });
  return has_progressed;
}

// ---- Meeting ----

void Engine::Admit(const OperationPtr& operation) {
  const Key& key = operation->announcement.key;
  Group& group = groups_[key.group];
  if (!std::ranges::binary_search(group.ranks, rank())) {
    Message join = operation->announcement;
    join.type = Message::Type::kJoin;
    for (int other = 0; other < size(); ++other) network_.Send(other, join);
    Join(key.group, rank(), join.description.terms.group_size);
  }
  if (group.error) return Finish(*operation, group.error);
  queues_[key].own.push_back(operation);
  group.unannounced.push_back(operation);
  AnnounceAll(group);
}

void Engine::Join(int32_t group_key, int rank, int size) {
  Group& group = groups_[group_key];
  if (group.ranks.empty()) group.size = size;
  const std::string others = ToText(group.ranks) + " with a size of " + std::to_string(group.size);
  if (!group.error && (size != group.size || group.is_complete())) {
    group.error = {TF_INVALID_ARGUMENT, "rank " + std::to_string(rank) +
                                            " has joined the group with a size of " +
                                            std::to_string(size) + ", after " + others};
  }
  group.ranks.insert(std::ranges::lower_bound(group.ranks, rank), rank);
  AnnounceAll(group);
}

void Engine::AnnounceAll(Group& group) {
  if (!group.is_complete()) return;
  for (const OperationPtr& operation : std::exchange(group.unannounced, {})) {
    operation->members = group.ranks;
    Tell(*operation, Message::Type::kAnnounce);
    if (operation->collective == nullptr) Tell(*operation, Message::Type::kWithdraw);
    Match(operation->announcement.key);
  }
}

void Engine::Tell(const Operation& operation, Message::Type type) {
  Message message = operation.announcement;
  message.type = type;
  for (const int member : operation.members) network_.Send(member, message);
}

void Engine::Withdraw(const Message& message) {
  if (const auto queues = queues_.find(message.key); queues != queues_.end()) {
    if (const auto line = queues->second.others.find(message.sender);
        line != queues->second.others.end()) {
      const auto announcement = std::ranges::find(line->second, message.tag, &Message::tag);
      if (announcement != line->second.end()) announcement->type = Message::Type::kWithdraw;
    }
  }
  for (const OperationPtr& operation : unfinished_) {
    for (size_t i = 0; i < operation->tags.size(); ++i) {
      if (operation->members[i] == message.sender && operation->tags[i] == message.tag)
        GiveUp(*operation, GaveUp(message.sender));
    }
  }
}

void Engine::Match(const Key& key) {
  const auto found = queues_.find(key);
  if (found == queues_.end()) return;
  auto& [own, others] = found->second;
  while (!own.empty() && !own.front()->members.empty() && Missing(*own.front()).empty()) {
    const OperationPtr operation = std::move(own.front());
    own.pop_front();
    std::vector<Message> announcements;
    for (const int member : operation->members) {
      if (member == rank()) {
        announcements.push_back(operation->announcement);
        continue;
      }
      announcements.push_back(std::move(others[member].front()));
      others[member].pop_front();
      if (others[member].empty()) others.erase(member);
    }
    if (operation->collective != nullptr) Begin(*operation, announcements);
  }
  if (own.empty() && others.empty()) queues_.erase(found);
}

// ---- Moving data ----

void Engine::Begin(Operation& operation, const std::vector<Message>& announcements) {
  std::vector<Description> descriptions;
  descriptions.reserve(announcements.size());
  for (const Message& announcement : announcements) {
    if (announcement.type == Message::Type::kWithdraw)
      return Finish(operation, GaveUp(announcement.sender));
    descriptions.push_back(announcement.description);
  }
  // Every member comes to the same verdict, so none needs to be told.
  if (const Error error = CheckAgreement(descriptions, operation.members))
    return Finish(operation, error);
  for (const Message& announcement : announcements) operation.tags.push_back(announcement.tag);
  operation.collective->Begin(
      descriptions, std::ranges::find(operation.members, rank()) - operation.members.begin());
}

bool Engine::Advance(Operation& operation) {
  if (operation.tags.empty() || !Network::HaveFinished(operation.transfers)) return false;
  operation.transfers = {};
  const std::optional<std::vector<Transfer>> round = operation.collective->NextRound();
  if (!round) {
    Finish(operation, {});
    return true;
  }
  operation.transfers.owner = operation.collective;
  for (const Transfer& transfer : *round) {
    const int32_t tag =
        transfer.is_send ? operation.announcement.tag : operation.tags[transfer.member];
    network_.Start(transfer, operation.members[transfer.member], tag, operation.transfers);
  }
  return true;
}

// ---- Failing ----

std::vector<int> Engine::Missing(const Operation& operation) const {
  const Key& key = operation.announcement.key;
  std::vector<int> missing;
  if (operation.members.empty()) {
    for (int other = 0; other < size(); ++other) {
      if (!std::ranges::binary_search(groups_.at(key.group).ranks, other)) missing.push_back(other);
    }
    return missing;
  }
  const auto& [own, others] = queues_.at(key);
  const auto place = std::ranges::find(own, &operation, &OperationPtr::get) - own.begin();
  for (const int member : operation.members) {
    const auto line = others.find(member);
    if (member != rank() && (line == others.end() || std::ssize(line->second) <= place))
      missing.push_back(member);
  }
  return missing;
}

Error Engine::CheckHopeful(const Operation& operation, Clock::time_point now) const {
  const Group& group = groups_.at(operation.announcement.key.group);
  const bool has_met = !operation.tags.empty();
  if (!has_met && group.error) return group.error;
  for (const int member : operation.members) {
    if (network_.IsDead(member)) return network_.CheckPresent(member);
  }
  const std::vector<int> missing = has_met ? std::vector<int>() : Missing(operation);
  int spare_ranks = operation.members.empty() ? size() - group.size : 0;
  for (const int other : missing) {
    if (Error error = network_.CheckPresent(other); error && spare_ranks-- == 0) return error;
  }
  if (now >= operation.deadline) {
    return {TF_DEADLINE_EXCEEDED, has_met ? "timed out while moving data"
                                          : "timed out while waiting for " + ToText(missing)};
  }
  const Status status;
  RN_CheckKernelCancelled(operation.waiter.context, status);
  return status.error();
}

void Engine::GiveUp(Operation& operation, const Error& error) {
  Finish(operation, error);
  Tell(operation, Message::Type::kWithdraw);
}

void Engine::Finish(Operation& operation, const Error& error) {
  if (operation.transfers.owner != nullptr)
    network_.Abandon(std::exchange(operation.transfers, {}));
  operation.collective.reset();
  operation.tags.clear();
  operation.waiter.Finish(
      error ? Error{error.code, ToText(operation.announcement.key) + ": " + error.message} : error);
}

void Engine::FailAll(const Error& error) {
  if (!fatal_) fatal_ = error;
  unfinished_.splice(unfinished_.end(), submitted_);
  for (const OperationPtr& operation : std::exchange(unfinished_, {})) {
    if (operation->collective == nullptr) continue;
    try {
      GiveUp(*operation, error);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the others find this rank silent.
    }
  }
}

}  // namespace runnel::mpi
