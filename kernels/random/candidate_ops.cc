// Samplers of candidate classes, for losses that cannot afford to score every class.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "core/base/files.h"
#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/random/stream_source.h"
#include "kernels/common/random/unit_samples.h"

namespace runnel {
namespace {

// A weight for each class, in a Fenwick tree, so that drawing and changing take logarithmic time.
class ClassWeights {
 public:
  explicit ClassWeights(std::vector<double> weights = {})
      : weights_(std::move(weights)), sums_(weights_) {
    for (size_t i = 0; i < sums_.size(); ++i) {
      if (const size_t parent = i | (i + 1); parent < sums_.size()) sums_[parent] += sums_[i];
      total_ += weights_[i];
      num_positive_ += weights_[i] > 0 ? 1 : 0;
    }
  }

  int64_t num_positive() const { return num_positive_; }
  double Share(int64_t id) const { return weights_[id] / total_; }

  // For a class whose weight is positive.
  void Increment(int64_t id) {
    ++weights_[id];
    ++total_;
    for (size_t i = id; i < sums_.size(); i |= i + 1) ++sums_[i];
  }

  // The class at this fraction of the total weight.
  int64_t At(double fraction) const {
    double rest = fraction * total_;
    size_t passed = 0;
    for (size_t step = std::bit_floor(sums_.size()); step > 0; step /= 2) {
      if (passed + step >= sums_.size() || sums_[passed + step - 1] > rest) continue;
      passed += step;
      rest -= sums_[passed - 1];
    }
    return static_cast<int64_t>(passed);
  }

 private:
  std::vector<double> weights_;
  std::vector<double> sums_;
  double total_ = 0;
  int64_t num_positive_ = 0;
};

// The last comma-separated field of each line.
StatusOr<std::vector<double>> ReadCounts(const std::string& path) {
  RN_ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  std::vector<double> counts;
  for (std::string_view rest = contents; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    if (line.empty()) continue;
    const std::string_view field = line.substr(line.find_last_of(", ") + 1);
    const char* end = field.data() + field.size();
    const auto parsed = std::from_chars(field.data(), end, counts.emplace_back());
    RN_REQUIRE(parsed.ec == std::errc() && parsed.ptr == end, "'", path, "' has the line '", line,
               "', which does not end in a count");
  }
  return counts;
}

// Reserved classes come first and have no weight. A shard has every num_shards-th class.
StatusOr<ClassWeights> FixedWeights(const AttrMap& attrs) {
  const std::string& path = attrs["vocab_file"].AsString();
  const std::vector<float>& unigrams = attrs["unigrams"].AsFloats();
  RN_REQUIRE(path.empty() != unigrams.empty(), "exactly one of vocab_file and unigrams is needed");
  std::vector<double> counts(unigrams.begin(), unigrams.end());
  if (!path.empty()) {
    RN_ASSIGN_OR_RETURN(counts, ReadCounts(path));
  }
  const int64_t reserved = std::max<int64_t>(attrs["num_reserved_ids"].AsInt(), 0);
  const int64_t range = attrs["range_max"].AsInt();
  const int64_t shards = attrs["num_shards"].AsInt();
  const int64_t shard = attrs["shard"].AsInt();
  RN_REQUIRE(shard < shards, "shard is ", shard, ", but num_shards is ", shards);
  const int64_t own =
      CeilDiv(std::max<int64_t>(SaturatingAdd(reserved, std::ssize(counts)) - shard, 0), shards);
  RN_REQUIRE(own == range, "range_max is ", range, ", but there are weights for ", own, " classes");
  std::vector<double> weights(range);
  for (int64_t i = 0; i < range; ++i) {
    const int64_t word = i * shards + shard - reserved;
    if (word >= 0) weights[i] = std::pow(counts[word], attrs["distortion"].AsFloat());
    RN_REQUIRE(weights[i] >= 0 && std::isfinite(weights[i]), "class ", i, " has the weight ",
               weights[i]);
  }
  return ClassWeights(std::move(weights));
}

enum class Sampler : uint8_t { kUniform, kLogUniform, kLearned, kFixed };
using enum Sampler;

// The distribution of one node, which a learned one changes.
struct Classes final : Object {
  static constexpr std::string_view kKind = "candidate sampler";
  std::string_view kind() const override { return kKind; }

  Classes(Sampler sampler, int64_t range, ClassWeights weights)
      : sampler(sampler), range(range), weights(std::move(weights)) {}

  int64_t Draw(PhiloxWords& words) const {
    if (sampler == kUniform) {
      const uint64_t low = words.Next();
      return static_cast<int64_t>((low | uint64_t{words.Next()} << 32) % range);
    }
    const double fraction = NextUnit<double>(words);
    if (sampler != kLogUniform) return weights.At(fraction);
    const auto rank = static_cast<uint64_t>(std::exp(fraction * std::log1p(range)));
    return static_cast<int64_t>((rank - 1) % range);
  }

  double Probability(int64_t id) const {
    if (sampler == kUniform) return 1 / static_cast<double>(range);
    if (sampler != kLogUniform) return weights.Share(id);
    return std::log1p(1 / (static_cast<double>(id) + 1)) / std::log1p(range);
  }

  const Sampler sampler;
  const int64_t range;
  std::mutex mutex;
  ClassWeights weights;
};

Status SamplerShape(ShapeContext& context) {
  const int64_t num_true = context.attrs()["num_true"].AsInt();
  const int64_t num_sampled = context.attrs()["num_sampled"].AsInt();
  RN_ASSIGN_OR_RETURN(const PartialShape classes, context.InputOfRank(0, 2));
  RN_REQUIRE(MergeDims(classes.dim(1), num_true).ok(), "true_classes must have ", num_true,
             " columns, but has the shape ", classes);
  context.set_output(0, {num_sampled});
  context.set_output(1, {classes.dim(0), num_true});
  context.set_output(2, {num_sampled});
  return OkStatus();
}

// Returns how many draws it took to fill `candidates`.
StatusOr<int64_t> DrawCandidates(const KernelContext& context, const Classes& classes,
                                 PhiloxWords words, std::span<int64_t> candidates) {
  constexpr int64_t kDrawsBetweenPolls = 1 << 16;
  // Where some weights are all but zero, the draws might never end.
  constexpr int64_t kMaxDrawsPerCandidate = 1 << 20;
  const bool is_unique = context.attrs()["unique"].AsBool();
  const int64_t available =
      classes.sampler == kFixed ? classes.weights.num_positive() : classes.range;
  RN_REQUIRE(available >= (is_unique ? std::ssize(candidates) : 1), "cannot draw ",
             candidates.size(), " candidates from ", available, " classes");
  std::unordered_set<int64_t> seen;
  int64_t draws = 0;
  for (size_t found = 0; found < candidates.size();) {
    const int64_t id = classes.Draw(words);
    if (!is_unique || seen.insert(id).second) candidates[found++] = id;
    if (++draws % kDrawsBetweenPolls != 0) continue;
    RN_RETURN_IF_ERROR(context.CheckCancelled());
    RN_REQUIRE(draws / kMaxDrawsPerCandidate < std::ssize(candidates), draws, " draws gave only ",
               found, " of ", candidates.size(), " different candidates");
  }
  return draws;
}

class SamplerKernel final : public Kernel {
 public:
  explicit SamplerKernel(Sampler sampler) : sampler_(sampler) {}

  Status Init(const KernelSetup& setup) override {
    stream_.Init(setup);
    const int64_t range = setup.attrs["range_max"].AsInt();
    ClassWeights weights;
    if (sampler_ == kLearned) weights = ClassWeights(std::vector<double>(range, 1));
    if (sampler_ == kFixed) {
      RN_ASSIGN_OR_RETURN(weights, FixedWeights(setup.attrs));
    }
    const auto make = [&] {
      return std::make_shared<Classes>(sampler_, range, std::move(weights));
    };
    classes_ = sampler_ == kLearned
                   ? setup.resources.GetOrCreate<Classes>(StrCat(setup.node_path, ' ', range), make)
                   : make();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    constexpr uint64_t kBlocksPerRun = 512;
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    const std::span<const int64_t> true_classes = context.input(0).flat<int64_t>();
    for (const int64_t id : true_classes) {
      RN_REQUIRE(id >= 0 && id < classes_->range, "the true class ", id, " is not in [0, ",
                 classes_->range, ")");
    }
    RN_ASSIGN_OR_RETURN(const Philox stream, stream_.Take(context, kBlocksPerRun));
    const std::span<int64_t> candidates = context.output(0).flat<int64_t>();
    const std::scoped_lock lock(classes_->mutex);
    RN_ASSIGN_OR_RETURN(const int64_t draws,
                        DrawCandidates(context, *classes_, PhiloxWords(stream), candidates));
    const auto expected_count = [&](int64_t id) {
      const double probability = classes_->Probability(id);
      const auto tries = static_cast<double>(draws);
      return static_cast<float>(draws == std::ssize(candidates)
                                    ? probability * tries
                                    : -std::expm1(tries * std::log1p(-probability)));
    };
    std::ranges::transform(true_classes, context.output(1).data<float>(), expected_count);
    std::ranges::transform(candidates, context.output(2).data<float>(), expected_count);
    if (sampler_ == kLearned) {
      for (const int64_t id : true_classes) classes_->weights.Increment(id);
    }
    return OkStatus();
  }

 private:
  Sampler sampler_;
  NodeStream stream_;
  std::shared_ptr<Classes> classes_;
};

template <Sampler kSampler>
std::unique_ptr<Kernel> MakeSampler() {
  return std::make_unique<SamplerKernel>(kSampler);
}

Status SampleAll(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  int64_t next = 0;
  for (int64_t& candidate : context.output(0).flat<int64_t>()) candidate = next++;
  for (const int index : {1, 2}) std::ranges::fill(context.output(index).flat<float>(), 1);
  return OkStatus();
}

Status HitsShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape classes, context.InputOfRank(0, 2));
  const int64_t num_true = context.attrs()["num_true"].AsInt();
  RN_REQUIRE(classes.dim(1) < 0 || classes.dim(1) == num_true, "true_classes must have ", num_true,
             " columns, but has the shape ", classes);
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, {kUnknownDim});
  return context.InputOfRank(1, 1).status();
}

// The examples and candidates where a candidate is a true class, with a logit that cancels it.
Status AccidentalHits(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& true_classes = context.input(0);
  std::unordered_map<int64_t, int64_t> places;
  for (int64_t i = 0; i < context.input(1).num_elements(); ++i) {
    places[IntAt(context.input(1), i)] = i;
  }
  std::vector<int64_t> examples;
  std::vector<int64_t> candidates;
  for (int64_t i = 0; i < true_classes.num_elements(); ++i) {
    const auto hit = places.find(IntAt(true_classes, i));
    if (hit == places.end()) continue;
    examples.push_back(i / true_classes.dim(1));
    candidates.push_back(hit->second);
  }
  context.set_output(0, Tensor::Vector<int32_t>(examples));
  context.set_output(1, Tensor::Vector<int64_t>(candidates));
  std::ranges::fill(context.Allocate(2, {std::ssize(examples)}).flat<float>(),
                    std::numeric_limits<float>::lowest());
  return OkStatus();
}

constexpr std::string_view kRangeAttrs =
    "num_true: int >= 1; num_sampled: int >= 1; unique: bool; range_max: int >= 1; "
    "seed: int = 0; seed2: int = 0";

constexpr OpEntry SamplerOp(std::string_view name, KernelFactory kernel,
                            std::string_view attrs = kRangeAttrs) {
  return {
      .name = name,
      .inputs = "true_classes: int64",
      .outputs =
          "sampled_candidates: int64; true_expected_count: float; sampled_expected_count: float",
      .attrs = attrs,
      .traits = kStateful,
      .effect = Effect::kOtherState,
      .shape = SamplerShape,
      .kernel = kernel,
      .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    SamplerOp("UniformCandidateSampler", MakeSampler<kUniform>),
    SamplerOp("LogUniformCandidateSampler", MakeSampler<kLogUniform>),
    SamplerOp("LearnedUnigramCandidateSampler", MakeSampler<kLearned>),
    SamplerOp("ThreadUnsafeUnigramCandidateSampler", MakeSampler<kLearned>),
    SamplerOp("FixedUnigramCandidateSampler", MakeSampler<kFixed>,
              "num_true: int >= 1; num_sampled: int >= 1; unique: bool; range_max: int >= 1; "
              "vocab_file: string = ''; distortion: float = 1; num_reserved_ids: int = 0; "
              "num_shards: int >= 1 = 1; shard: int >= 0 = 0; unigrams: list(float) = []; "
              "seed: int = 0; seed2: int = 0"),
    SamplerOp("AllCandidateSampler", KernelFrom<SampleAll>,
              "num_true: int >= 1; num_sampled: int >= 1; unique: bool; seed: int = 0; "
              "seed2: int = 0"),
    {.name = "ComputeAccidentalHits",
     .inputs = "true_classes: int64; sampled_candidates: int64",
     .outputs = "indices: int32; ids: int64; weights: float",
     .attrs = "num_true: int; seed: int = 0; seed2: int = 0",
     .shape = HitsShape,
     .kernel = KernelFrom<AccidentalHits>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
