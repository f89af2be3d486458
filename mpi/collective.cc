#include "mpi/collective.h"

#include <algorithm>

namespace runnel::mpi {
namespace {

constexpr size_t kMaxWholeBytes = 64 << 10;

std::span<char> Bytes(const Tensor& tensor) {
  return {static_cast<char*>(TF_TensorData(tensor.get())), TF_TensorByteSize(tensor.get())};
}

bool IsBroadcast(Kind kind) { return kind == Kind::kSend || kind == Kind::kReceive; }

bool Agree(const Description& a, const Description& b) {
  const bool same_kind =
      a.terms.kind == b.terms.kind || (IsBroadcast(a.terms.kind) && IsBroadcast(b.terms.kind));
  return same_kind && a.terms.group_size == b.terms.group_size && a.terms.type == b.terms.type &&
         a.terms.reduction == b.terms.reduction && a.dims == b.dims;
}

const char* TypeName(TF_DataType type) {
  constexpr std::pair<TF_DataType, const char*> kNames[] = {
      {TF_FLOAT, "float"}, {TF_DOUBLE, "double"}, {TF_HALF, "half"}, {TF_BFLOAT16, "bfloat16"},
      {TF_INT32, "int32"}, {TF_INT64, "int64"},   {TF_BOOL, "bool"}};
  const auto* found =
      std::ranges::find(kNames, type, [](const auto& entry) { return entry.first; });
  return found != std::end(kNames) ? found->second : "?";
}

}  // namespace

std::string ToText(const Description& description) {
  constexpr const char* kMerges[] = {"sum", "product", "minimum", "maximum"};
  const Terms& terms = description.terms;
  std::string text = IsBroadcast(terms.kind) ? "the broadcast" : "the gathering";
  if (terms.kind == Kind::kReduce) {
    text = terms.reduction.divides ? "the divided " : "the ";
    text += kMerges[static_cast<size_t>(terms.reduction.merge) % std::size(kMerges)];
  }
  text = text + " of " + TypeName(terms.type) + "[";
  for (const int64_t dim : description.dims)
    text += (text.ends_with('[') ? "" : ",") + std::to_string(dim);
  return text + "] in a group of " + std::to_string(terms.group_size);
}

Error CheckAgreement(std::span<const Description> members, std::span<const int> ranks) {
  const auto wish = [&](size_t i) {
    return "rank " + std::to_string(ranks[i]) + " asks for " + ToText(members[i]);
  };
  for (size_t i = 1; i < members.size(); ++i) {
    if (!Agree(members[0], members[i])) return {TF_INVALID_ARGUMENT, wish(0) + ", but " + wish(i)};
  }
  if (std::cmp_not_equal(members[0].terms.group_size, members.size()))
    return {TF_INVALID_ARGUMENT,
            wish(0) + ", but the group was formed with " + std::to_string(members.size())};
  const auto senders = std::ranges::count(
      members, Kind::kSend, [](const Description& member) { return member.terms.kind; });
  if (IsBroadcast(members[0].terms.kind) && senders != 1)
    return {TF_INVALID_ARGUMENT,
            "a broadcast needs one sender, but has " + std::to_string(senders)};
  return {};
}

Collective::Collective(Key key, Description description, Tensor input, Tensor gradient,
                       TF_OpKernelContext* context)
    : key_(key),
      description_(std::move(description)),
      num_members_(description_.terms.group_size),
      input_(std::move(input)),
      gradient_(std::move(gradient)),
      method_(ChooseMethod()) {
  const Status status;
  const TF_DataType type = description_.terms.type;
  std::vector<int64_t> dims = description_.dims;
  if (description_.terms.kind == Kind::kGather && !key_.is_gradient &&
      __builtin_mul_overflow(dims[0], num_members_, dims.data())) {
    throw Error{TF_INVALID_ARGUMENT, "the gathered tensor would be too large"};
  }
  output_.reset(
      TF_AllocateOutput(context, 0, type, dims.data(), static_cast<int>(dims.size()), 0, status),
      TF_DeleteTensor);
  status.ThrowIfError();
  if (method_ == Method::kCopy) return;

  const auto members = static_cast<int64_t>(num_members_);
  const int64_t count = TF_TensorElementCount(output_.get());
  const int64_t scratch_dims[] = {method_ == Method::kDifferentiate ? 2 : 1, members - 1,
                                  method_ == Method::kReduceSlices ? count / members + 1 : count};
  scratch_.reset(TF_AllocateTemp(context, type, scratch_dims, 3, nullptr, status), TF_DeleteTensor);
  status.ThrowIfError();
}

Collective::Method Collective::ChooseMethod() const {
  const Terms& terms = description_.terms;
  if (terms.kind != Kind::kReduce)
    return key_.is_gradient ? Method::kReduceOwnSlice : Method::kCopy;
  if (key_.is_gradient && terms.reduction.merge != Merge::kAdd) return Method::kDifferentiate;
  return Bytes(input_).size() * (num_members_ - 1) <= kMaxWholeBytes ? Method::kReduceWhole
                                                                     : Method::kReduceSlices;
}

void Collective::Begin(std::span<const Description> members, size_t own) {
  own_ = own;
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].terms.kind == Kind::kSend) sender_ = i;
  }
}

// The first slices take one more element each, if it does not come out even.
std::span<char> Collective::Slice(const Tensor& tensor, size_t member) const {
  if (method_ == Method::kReduceWhole || method_ == Method::kDifferentiate) return Bytes(tensor);
  const auto count = static_cast<size_t>(TF_TensorElementCount(tensor.get()));
  const auto start = [&](size_t i) {
    return (count / num_members_ * i + std::min(i, count % num_members_)) *
           TF_DataTypeSize(description_.terms.type);
  };
  return Bytes(tensor).subspan(start(member), start(member + 1) - start(member));
}

std::vector<const char*> Collective::Exchange(const Tensor& tensor, char* scratch,
                                              std::vector<Transfer>& round) const {
  const std::span<char> own = Slice(tensor, own_);
  std::vector<const char*> parts(num_members_, own.data());
  for (size_t member = 0; member < num_members_; ++member) {
    if (member == own_) continue;
    const std::span<char> theirs = Slice(tensor, member);
    round.push_back({member, scratch, own.size()});
    round.push_back({member, theirs.data(), theirs.size(), /*is_send=*/true});
    parts[member] = scratch;
    scratch += own.size();
  }
  return parts;
}

void Collective::GatherSlices(std::vector<Transfer>& round) const {
  const std::span<char> own = Slice(output_, own_);
  for (size_t member = 0; member < num_members_; ++member) {
    if (member == own_) continue;
    const std::span<char> theirs = Slice(output_, member);
    round.push_back({member, theirs.data(), theirs.size()});
    round.push_back({member, own.data(), own.size(), /*is_send=*/true});
  }
}

void Collective::FirstRound(std::vector<Transfer>& round) {
  const std::span<char> output = Bytes(output_);
  if (method_ == Method::kDifferentiate) {
    const std::span<char> scratch = Bytes(scratch_);
    parts_ = Exchange(input_, scratch.data(), round);
    gradient_parts_ = Exchange(gradient_, scratch.data() + scratch.size() / 2, round);
  } else if (method_ != Method::kCopy) {
    parts_ = Exchange(key_.is_gradient ? gradient_ : input_, Bytes(scratch_).data(), round);
  } else if (description_.terms.kind == Kind::kGather) {
    std::ranges::copy(Bytes(input_), Slice(output_, own_).begin());
    GatherSlices(round);
  } else if (own_ != sender_) {
    round.push_back({sender_, output.data(), output.size()});
  } else {
    std::ranges::copy(Bytes(input_), output.begin());
    for (size_t member = 0; member < num_members_; ++member) {
      if (member != own_) round.push_back({member, output.data(), output.size(), /*is_send=*/true});
    }
  }
}

void Collective::Combine() {
  const Terms& terms = description_.terms;
  const std::span<char> out =
      method_ == Method::kReduceSlices ? Slice(output_, own_) : Bytes(output_);
  const size_t count = out.size() / TF_DataTypeSize(terms.type);
  if (method_ == Method::kDifferentiate) {
    ReduceGradient(terms.reduction, terms.type, parts_, gradient_parts_, own_, count, out.data());
  } else if (method_ != Method::kCopy) {
    Reduce(terms.reduction, terms.type, parts_, count, out.data());
  }
}

std::optional<std::vector<Transfer>> Collective::NextRound() {
  std::vector<Transfer> round;
  const int finished = rounds_++;
  if (finished == 0) {
    FirstRound(round);
    return round;
  }
  if (finished == 1) Combine();
  if (finished > 1 || method_ != Method::kReduceSlices) return std::nullopt;
  GatherSlices(round);
  return round;
}

}  // namespace runnel::mpi
