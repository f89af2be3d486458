// Finding the likeliest labels for CTC scores: greedily, or by a search among prefixes.
#include <map>

#include "core/op/gradient_refusal.h"
#include "kernels/sequence/ctc.h"
#include "kernels/simd/search/loops.h"

namespace runnel {
namespace {

// The outputs are the indices of each path, their values, their shapes, and then the scores.
int CountPaths(const auto& context) { return context.num_outputs() / 3; }

Status DecoderShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape logits, LogitsShape(context, 1));
  const int paths = CountPaths(context);
  for (int path = 0; path < paths; ++path) {
    context.set_output(path, {kUnknownDim, 2});
    context.set_output(paths + path, {kUnknownDim});
    context.set_output(2 * paths + path, {2});
  }
  context.set_output(3 * paths, {logits.dim(1), paths});
  return OkStatus();
}

struct Path {
  Labels labels;
  double score = 0;
};

// `decoded` has all of the paths for each example.
void SetOutputs(KernelContext& context, const std::vector<std::vector<Path>>& decoded) {
  const int paths = CountPaths(context);
  const int64_t batch = std::ssize(decoded);
  Tensor scores(DType::kDouble, {batch, paths});
  for (int path = 0; path < paths; ++path) {
    std::vector<int64_t> indices;
    Labels values;
    int64_t longest = 0;
    for (int64_t example = 0; example < batch; ++example) {
      const auto& [labels, score] = decoded[example][path];
      for (int64_t i = 0; i < std::ssize(labels); ++i) {
        indices.push_back(example);
        indices.push_back(i);
      }
      values.insert(values.end(), labels.begin(), labels.end());
      longest = std::max(longest, std::ssize(labels));
      scores.data<double>()[example * paths + path] = score;
    }
    context.set_output(path, IntTensor(DType::kInt64, {std::ssize(values), 2}, indices));
    context.set_output(paths + path, Tensor::Vector<int64_t>(values));
    context.set_output(2 * paths + path, Tensor::Vector<int64_t>({batch, longest}));
  }
  context.set_output(3 * paths, Converted(scores, context.output_type(3 * paths)));
}

// The score is the negated sum of the chosen logits.
Status DecodeGreedily(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const Tensor& logits = context.input(0);
  RN_RETURN_IF_ERROR(CheckLengths(logits, context.input(1)));
  const int64_t batch = logits.dim(1);
  const int64_t classes = logits.dim(2);
  RN_REQUIRE(classes <= std::numeric_limits<int32_t>::max(),
             "there are too many classes: ", classes);
  const int64_t given = context.attrs()["blank_index"].AsInt();
  const int64_t blank = given < 0 ? given + classes : given;
  RN_REQUIRE(blank >= 0 && blank < classes, "blank_index is ", given, ", but there are ", classes,
             " classes");
  const bool merges_repeats = context.attrs()["merge_repeated"].AsBool();

  std::vector<int64_t> likeliest(logits.dim(0) * batch);
  simd::LoopsOfType<simd::SearchLoops>(logits.dtype())
      .largest.rows(logits.bytes(), likeliest.data(), std::ssize(likeliest), classes);
  std::vector decoded(batch, std::vector<Path>(1));
  RN_RETURN_IF_ERROR(Dispatch<kFloatAndDouble>(logits.dtype(), [&]<typename T>() {
    for (int64_t example = 0; example < batch; ++example) {
      Path& path = decoded[example][0];
      const int64_t length = context.input(1).data<int32_t>()[example];
      path.labels.reserve(length);
      for (int64_t step = 0, last = -1; step < length; ++step) {
        const int64_t row = step * batch + example;
        const T* scores = logits.data<T>() + row * classes;
        const int64_t best = std::isnan(scores[0]) ? 0 : likeliest[row];  // Nothing exceeds NaN.
        path.score -= scores[best];
        if (best != blank && !(merges_repeats && best == last)) path.labels.push_back(best);
        last = best;
      }
    }
  }));
  SetOutputs(context, decoded);
  return OkStatus();
}

// Keeps the likeliest prefixes after each step. The blank is the last class.
class BeamSearch {
 public:
  explicit BeamSearch(int64_t width) : width_(width) {}

  void Step(std::span<const double> emitted) {
    std::vector<Entry> next = Continued(emitted);
    std::ranges::make_heap(next, IsLikelier);
    for (const Entry& entry : beam_) {
      if (std::ssize(next) == width_ && entry.total <= next.front().total) break;
      for (int64_t label = 0; label + 1 < std::ssize(emitted); ++label) {
        const double total = Before(entry, label) + emitted[label];
        const bool is_full = std::ssize(next) == width_;
        if (!(total > (is_full ? next.front().total : kLogZero))) continue;
        const int64_t prefix = Extended(entry.prefix, label);
        if (prefixes_[prefix].place != kNone) continue;
        if (is_full) {
          std::ranges::pop_heap(next, IsLikelier);
          next.pop_back();
        }
        next.push_back({prefix, kLogZero, total, total});
        std::ranges::push_heap(next, IsLikelier);
      }
    }
    for (const Entry& entry : beam_) prefixes_[entry.prefix].place = kNone;
    std::ranges::sort_heap(next, IsLikelier);
    beam_ = std::move(next);
    for (int64_t i = 0; i < std::ssize(beam_); ++i) prefixes_[beam_[i].prefix].place = i;
  }

  // At most `count`, the likeliest first.
  std::vector<Path> Best(int64_t count, bool merges_repeats) const {
    std::vector<Path> paths;
    for (const Entry& entry : std::span(beam_).first(std::min(count, std::ssize(beam_)))) {
      Labels labels;
      for (int64_t at = entry.prefix; at != 0; at = prefixes_[at].parent) {
        const int64_t label = prefixes_[at].label;
        if (!merges_repeats || labels.empty() || labels.back() != label) labels.push_back(label);
      }
      paths.push_back({Labels(labels.rbegin(), labels.rend()), entry.total});
    }
    return paths;
  }

 private:
  static constexpr int64_t kNone = -1;

  struct Prefix {
    int64_t parent;
    int64_t label;
    int64_t place;  // In the beam.
  };

  // The logarithms of the probability that the steps so far spell a prefix.
  struct Entry {
    int64_t prefix;
    double ending_in_blank;
    double ending_in_label;
    double total;
  };

  static bool IsLikelier(const Entry& a, const Entry& b) { return a.total > b.total; }

  // The part of an entry that `label` can extend: a repeat needs a blank in between.
  double Before(const Entry& entry, int64_t label) const {
    return label == prefixes_[entry.prefix].label ? entry.ending_in_blank : entry.total;
  }

  int64_t Extended(int64_t parent, int64_t label) {
    const auto [child, is_new] = children_.try_emplace({parent, label}, std::ssize(prefixes_));
    if (is_new) prefixes_.push_back({parent, label, kNone});
    return child->second;
  }

  // The beam's own prefixes, one step later.
  std::vector<Entry> Continued(std::span<const double> emitted) const {
    std::vector<Entry> next = beam_;
    for (Entry& entry : next) {
      const Prefix& prefix = prefixes_[entry.prefix];
      if (prefix.parent != kNone) {
        if (const int64_t place = prefixes_[prefix.parent].place; place != kNone) {
          entry.ending_in_label = LogSum(entry.ending_in_label, Before(beam_[place], prefix.label));
        }
        entry.ending_in_label += emitted[prefix.label];
      }
      entry.ending_in_blank = entry.total + emitted.back();
      entry.total = LogSum(entry.ending_in_blank, entry.ending_in_label);
    }
    return next;
  }

  int64_t width_;
  std::vector<Prefix> prefixes_ = {{kNone, kNone, 0}};
  std::map<std::pair<int64_t, int64_t>, int64_t> children_;
  std::vector<Entry> beam_ = {{0, 0, kLogZero, 0}};  // The likeliest first.
};

Status DecodeByBeamSearch(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const Logits logits, Logits::Read(context.input(0), context.input(1)));
  const int64_t width = context.attrs()["beam_width"].AsInt();
  const bool merges_repeats = context.attrs()["merge_repeated"].AsBool();
  const int paths = CountPaths(context);
  std::vector<std::vector<Path>> decoded(logits.batch());
  context.threads().ParallelFor(logits.batch(), logits.Cost(4), [&](int64_t begin, int64_t end) {
    std::vector<double> emitted(logits.classes());
    for (int64_t example = begin; example < end; ++example) {
      BeamSearch search(width);
      for (int64_t step = 0; step < logits.Length(example); ++step) {
        logits.LogProbabilities(example, step, emitted.data());
        search.Step(emitted);
      }
      decoded[example] = search.Best(paths, merges_repeats);
    }
  });
  for (const std::vector<Path>& found : decoded) {
    RN_REQUIRE(std::ssize(found) == paths, "top_paths is ", paths, ", but a beam of width ", width,
               " holds only ", found.size());
  }
  SetOutputs(context, decoded);
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "CTCGreedyDecoder",
     .inputs = "inputs: T; sequence_length: int32",
     .outputs = "decoded_indices: int64; decoded_values: int64; decoded_shape: int64; "
                "log_probability: T",
     .attrs = "merge_repeated: bool = false; blank_index: int = -1; T: {float, double} = DT_FLOAT",
     .shape = DecoderShape,
     .kernel = KernelFrom<DecodeGreedily>,
     .gradient = RefuseContinuousInputs},
    {.name = "CTCBeamSearchDecoder",
     .inputs = "inputs: T; sequence_length: int32",
     .outputs = "decoded_indices: top_paths * int64; decoded_values: top_paths * int64; "
                "decoded_shape: top_paths * int64; log_probability: T",
     .attrs = "beam_width: int >= 1; top_paths: int >= 1; merge_repeated: bool = true; "
              "T: {float, double} = DT_FLOAT",
     .shape = DecoderShape,
     .kernel = KernelFrom<DecodeByBeamSearch>,
     .gradient = RefuseContinuousInputs},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
