// Brings each collective together with its counterparts on other ranks, and drives their transfers
// on a thread of its own. Any number may be under way, in any order. Thread-safe.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "mpi/network.h"

namespace runnel::mpi {

// Makes the kernel fail, if there is an error.
void Report(TF_OpKernelContext* context, const Error& error);

// An asynchronous kernel that is waiting for its collective.
struct Waiter {
  // Reports the outcome. After that the context is gone.
  void Finish(const Error& error) const;

  TF_OpKernelContext* context = nullptr;
  TF_AsyncOpKernelDoneCallback* done = nullptr;
};

class Engine {
 public:
  // The first call starts MPI, and so waits for the other ranks. Throws an Error if that has
  // failed.
  static Engine& Get();

  int rank() const { return network_.rank(); }
  int size() const { return network_.size(); }

  // Unless it throws, it finishes `waiter` sooner or later.
  void Submit(std::unique_ptr<Collective> collective, std::optional<Clock::duration> timeout,
              Waiter waiter);

 private:
  struct Operation {
    std::shared_ptr<Collective> collective;  // Null once the waiter is finished.
    Message announcement;
    Waiter waiter;
    Clock::time_point deadline;
    std::vector<int> members;   // Their ranks, once it is announced.
    std::vector<int32_t> tags;  // Each member's, once all have agreed.
    Transfers transfers;
  };
  using OperationPtr = std::shared_ptr<Operation>;

  // Its members are the first ranks to use its key.
  struct Group {
    bool is_complete() const { return !error && std::ssize(ranks) == size; }

    int size = 0;
    std::vector<int> ranks;  // Sorted.
    Error error;
    std::vector<OperationPtr> unannounced;
  };

  // The collectives of one key that have not met yet, in order. Failed ones stay in line, so that
  // no rank's step is ever combined with another's next one.
  struct Queues {
    std::deque<OperationPtr> own;
    std::map<int, std::deque<Message>> others;  // By rank. None is empty.
  };

  Engine();
  static void Stop();

  void Work();
  // Returns whether anything happened.
  bool Poll();
  Clock::duration Pause(Clock::duration quiet_for) const;

  void Admit(const OperationPtr& operation);
  void Join(int32_t group_key, int rank, int size);
  void AnnounceAll(Group& group);
  void Tell(const Operation& operation, Message::Type type);
  void Withdraw(const Message& message);
  void Match(const Key& key);
  void Begin(Operation& operation, const std::vector<Message>& announcements);
  // Returns whether a round has ended.
  bool Advance(Operation& operation);

  // The ranks that one which has not met its counterparts waits for, or might yet join its group.
  std::vector<int> Missing(const Operation& operation) const;
  Error CheckHopeful(const Operation& operation, Clock::time_point now) const;
  // Finishes it, and tells the other members.
  void GiveUp(Operation& operation, const Error& error);
  void Finish(Operation& operation, const Error& error);
  void FailAll(const Error& error);

  std::mutex mutex_;
  std::condition_variable has_work_;
  const Clock::duration default_timeout_ =
      TimeoutSetting("RUNNEL_MPI_TIMEOUT", std::chrono::minutes(10));
  Network network_;
  std::map<int32_t, Group> groups_;
  std::map<Key, Queues> queues_;
  std::list<OperationPtr> submitted_;  // Not yet seen by the thread.
  std::list<OperationPtr> unfinished_;
  Clock::time_point last_event_;
  Clock::time_point last_check_;
  Error fatal_;  // Once set, no collective starts.
  const pid_t process_;
  std::thread thread_;
};

}  // namespace runnel::mpi
