#include "mpi/network.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace runnel::mpi {
namespace {

constexpr int kMessageTag = 0;

// A message on the wire; the dimensions follow. All ranks run the same build.
struct Header {
  Message::Type type;
  int32_t tag;
  Key key;
  Terms terms;
};

void Check(int result) {
  if (result == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(result, text, &length);
  throw Error{TF_UNAVAILABLE, std::string("MPI has failed: ") + text};
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void CallOnFinalize(void (*callback)()) {
  const auto on_delete = [](MPI_Comm /*ranks*/, int /*key*/, void* value, void* /*state*/) {
    reinterpret_cast<void (*)()>(value)();
    return MPI_SUCCESS;
  };
  int key = 0;
  Check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr));
  Check(MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(callback)));
}

bool AreDone(std::vector<MPI_Request>& requests) {
  int are_done = 0;
  Check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &are_done,
                    MPI_STATUSES_IGNORE));
  return are_done != 0;
}

}  // namespace

Clock::duration TimeoutSetting(const char* variable, Clock::duration otherwise) {
  const char* setting = std::getenv(variable);
  if (setting == nullptr) return otherwise;
  char* end = nullptr;
  const std::optional<Clock::duration> timeout = ToTimeout(std::strtod(setting, &end));
  if (timeout && *end == '\0') return *timeout;
  throw Error{
      TF_INVALID_ARGUMENT,
      std::string(variable) + " must be a positive number of seconds, but is '" + setting + "'"};
}

std::optional<Clock::duration> ToTimeout(double seconds) {
  constexpr double kCentury = 100.0 * 365 * 24 * 3600;
  if (!(seconds > 0 && seconds < kCentury)) return std::nullopt;
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

Network::Network(void (*on_finalize)())
    : peer_timeout_(TimeoutSetting("RUNNEL_MPI_PEER_TIMEOUT", std::chrono::seconds(30))) {
  int is_started = 0;
  int is_ended = 0;
  int threading = 0;
  Check(MPI_Initialized(&is_started));
  Check(MPI_Finalized(&is_ended));
  if (is_ended != 0) throw Error{TF_FAILED_PRECONDITION, "the host has called MPI_Finalize"};
  has_started_mpi_ = is_started == 0;
  Check(has_started_mpi_ ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading)
                         : MPI_Query_thread(&threading));
  if (threading < MPI_THREAD_MULTIPLE)
    throw Error{TF_FAILED_PRECONDITION, "MPI must be started with MPI_THREAD_MULTIPLE"};

  int size = 0;
  int* max_tag = nullptr;
  int has_max_tag = 0;
  Check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_));
  Check(MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN));
  Check(MPI_Comm_rank(ranks_, &rank_));
  Check(MPI_Comm_size(ranks_, &size));
  Check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&max_tag), &has_max_tag));
  max_tag_ = *max_tag;
  peers_.assign(size, {.last_heard = Clock::now()});
  if (!has_started_mpi_) CallOnFinalize(on_finalize);
}

int32_t Network::NewTag() { return latest_tag_ = latest_tag_ % max_tag_ + 1; }

void Network::Send(int rank, const Message& message) {
  if (rank == rank_ || peers_[rank].is_dead) return;
  const Header header{message.type, message.tag, message.key, message.description.terms};
  const auto dims = std::as_bytes(std::span(message.description.dims));
  const auto bytes = std::make_shared<std::vector<std::byte>>(sizeof(header) + dims.size());
  std::memcpy(bytes->data(), &header, sizeof(header));
  std::ranges::copy(dims, bytes->begin() + sizeof(header));
  Start({.data = reinterpret_cast<char*>(bytes->data()), .size = bytes->size(), .is_send = true},
        rank, kMessageTag, outgoing_.emplace_back(bytes));
}

std::optional<Message> Network::Receive() {
  outgoing_.remove_if(HaveFinished);
  abandoned_.remove_if(HaveFinished);
  while (true) {
    int has_arrived = 0;
    int size = 0;
    MPI_Message arrived = MPI_MESSAGE_NULL;
    MPI_Status status{};
    Check(MPI_Improbe(MPI_ANY_SOURCE, kMessageTag, ranks_, &has_arrived, &arrived, &status));
    if (has_arrived == 0) return std::nullopt;
    Check(MPI_Get_count(&status, MPI_BYTE, &size));
    std::vector<std::byte> bytes(std::max<size_t>(size, sizeof(Header)));
    Check(MPI_Mrecv(bytes.data(), size, MPI_BYTE, &arrived, MPI_STATUS_IGNORE));

    Header header{};
    std::memcpy(&header, bytes.data(), sizeof(header));
    std::vector<int64_t> dims((bytes.size() - sizeof(header)) / sizeof(int64_t));
    const auto dim_bytes = std::as_writable_bytes(std::span(dims));
    std::copy_n(bytes.begin() + sizeof(header), dim_bytes.size(), dim_bytes.begin());
    Message message{
        header.type, header.tag, header.key, {header.terms, std::move(dims)}, status.MPI_SOURCE};
    if (!Handle(message)) return message;
  }
}

// Returns whether the message needs nothing more.
bool Network::Handle(const Message& message) {
  Peer& peer = peers_[message.sender];
  peer.last_heard = Clock::now();
  peer.pinged.reset();
  // Once this rank has left, its last message says all that there is to say.
  if (message.type == Message::Type::kPing && !peers_[rank_].has_left)
    Send(message.sender, {.type = Message::Type::kPong});
  if (message.type == Message::Type::kLeave) {
    peer.has_left = true;
    peer.has_leftovers = message.tag != 1;
  }
  return message.type >= Message::Type::kPing;
}

void Network::Start(const Transfer& transfer, int rank, int32_t tag, Transfers& transfers) {
  constexpr size_t kMaxPiece = 1 << 30;  // MPI counts in ints.
  for (size_t done = 0; done < transfer.size; done += kMaxPiece) {
    const auto size = static_cast<int>(std::min(kMaxPiece, transfer.size - done));
    char* data = transfer.data + done;
    Check(transfer.is_send ? MPI_Isend(data, size, MPI_BYTE, rank, tag, ranks_,
                                       &transfers.sends.emplace_back(MPI_REQUEST_NULL))
                           : MPI_Irecv(data, size, MPI_BYTE, rank, tag, ranks_,
                                       &transfers.receives.emplace_back(MPI_REQUEST_NULL)));
  }
}

bool Network::HaveFinished(Transfers& transfers) {
  return AreDone(transfers.receives) && AreDone(transfers.sends);
}

void Network::Abandon(Transfers transfers) {
  for (MPI_Request& request : abandoned_.emplace_back(std::move(transfers)).receives) {
    if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
  }
}

void Network::WatchPeers(Clock::time_point now) {
  for (int rank = 0; rank < size(); ++rank) {
    Peer& peer = peers_[rank];
    if (rank == rank_ || peer.has_left || peer.is_dead) continue;
    if (peer.pinged) {
      peer.is_dead = now - *peer.pinged > peer_timeout_;
    } else if (now - peer.last_heard > peer_timeout_ / 4) {
      Send(rank, {.type = Message::Type::kPing});
      peer.pinged = now;
    }
  }
}

Error Network::CheckPresent(int rank) const {
  const Peer& peer = peers_[rank];
  if (!peer.has_left && !peer.is_dead) return {};
  return {TF_UNAVAILABLE, "rank " + std::to_string(rank) +
                              (peer.is_dead ? " has stopped answering" : " has exited")};
}

void Network::Leave() {
  Receive();
  Peer& self = peers_[rank_];
  self.has_left = true;
  self.has_leftovers = !abandoned_.empty();
  for (int rank = 0; rank < size(); ++rank)
    Send(rank, {.type = Message::Type::kLeave, .tag = self.has_leftovers ? 0 : 1});

  const auto is_gone = [](const Peer& peer) { return peer.has_left || peer.is_dead; };
  const auto is_troubled = [](const Peer& peer) { return peer.has_leftovers || peer.is_dead; };
  while (!std::ranges::all_of(peers_, is_gone)) {
    if (!Receive()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    WatchPeers(Clock::now());
  }
  if (has_started_mpi_ && std::ranges::none_of(peers_, is_troubled)) {
    for (Transfers& message : outgoing_) MPI_Wait(message.sends.data(), MPI_STATUS_IGNORE);
    MPI_Finalize();
  }
}

}  // namespace runnel::mpi
