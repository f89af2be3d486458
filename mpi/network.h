// Messages between ranks, and which ranks are still there. All of the plug-in's MPI calls are here.
// None of them waits for another rank, apart from starting and ending. Not thread-safe.
#pragma once

#include <mpi.h>

#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mpi/collective.h"

namespace runnel::mpi {

using Clock = std::chrono::steady_clock;

struct Message {
  enum class Type : uint8_t {
    kJoin,      // The sender is in the key's group, of the terms' size.
    kAnnounce,  // It has reached a collective, and sends that one's data under `tag`.
    kWithdraw,  // It has given up on the one that it announced with `tag`.
    // The network handles the rest itself.
    kPing,
    kPong,
    kLeave,  // `tag` is 1 if it has no transfers left over.
  };

  Type type = Type::kPing;
  int32_t tag = 0;
  Key key;
  Description description;
  int sender = 0;  // Set on arrival.
};

// Transfers under way, which keep `owner` alive.
struct Transfers {
  std::shared_ptr<const void> owner;
  std::vector<MPI_Request> sends;
  std::vector<MPI_Request> receives;
};

// Functions throw an Error if MPI reports one.
class Network {
 public:
  // Starts MPI unless the host has, and waits for all ranks to do the same. In that case
  // `on_finalize` is called when the host ends MPI.
  explicit Network(void (*on_finalize)());

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(peers_.size()); }
  bool has_started_mpi() const { return has_started_mpi_; }

  int32_t NewTag();
  void Send(int rank, const Message& message);
  // Messages from one rank arrive in order.
  std::optional<Message> Receive();

  // The tag is always the sender's.
  void Start(const Transfer& transfer, int rank, int32_t tag, Transfers& transfers);
  static bool HaveFinished(Transfers& transfers);
  // Cancels what can be cancelled, and keeps the rest until it finishes.
  void Abandon(Transfers transfers);

  // Call while waiting for other ranks. Asks quiet ones for a sign of life, and gives up on those
  // that do not answer.
  void WatchPeers(Clock::time_point now);
  bool IsDead(int rank) const { return peers_[rank].is_dead; }
  // An error if no more messages will come from it.
  Error CheckPresent(int rank) const;

  // Tells the others, and waits for them to leave too. Ends MPI, if that is ours to do and cannot
  // hang.
  void Leave();

 private:
  struct Peer {
    Clock::time_point last_heard;
    std::optional<Clock::time_point> pinged;
    bool has_left = false;
    bool has_leftovers = false;
    bool is_dead = false;
  };

  bool Handle(const Message& message);

  bool has_started_mpi_ = false;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int32_t max_tag_ = 0;
  int32_t latest_tag_ = 0;
  Clock::duration peer_timeout_;
  std::vector<Peer> peers_;
  std::list<Transfers> outgoing_;  // Messages.
  std::list<Transfers> abandoned_;
};

// `seconds` from a user as a duration; nothing unless it is positive and within reason.
std::optional<Clock::duration> ToTimeout(double seconds);

// The seconds in an environment variable, if that is set. Throws if they are not positive.
Clock::duration TimeoutSetting(const char* variable, Clock::duration otherwise);

}  // namespace runnel::mpi
