// Scalar and histogram summaries, and their merging.
#include "core/formats/summary.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <vector>

#include "core/formats/proto/summary.upb.h"
#include "core/formats/upb_support.h"

namespace runnel {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

// Each bucket is a tenth wider than the one nearer to zero.
std::vector<double> BucketLimits() {
  std::vector<double> limits = {-kLargest, 0, kLargest};
  for (double limit = 1e-12; limit < 1e20; limit *= 1.1)
    limits.insert(limits.end(), {-limit, limit});
  std::ranges::sort(limits);
  return limits;
}

}  // namespace

Histogram::Histogram(std::vector<double> limits) : limits_(std::move(limits)) {
  if (limits_.empty() || limits_.back() != kLargest) limits_.push_back(kLargest);
  counts_.resize(limits_.size());
}

void Histogram::Add(double value) {
  ++counts_[std::upper_bound(limits_.begin(), limits_.end() - 1, value) - limits_.begin()];
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  ++count_;
  sum_ += value;
  sum_of_squares_ += value * value;
}

std::string Histogram::Serialize(bool join_empty_buckets) const {
  Arena arena;
  auto* proto = runnel_pb_HistogramProto_new(arena);
  runnel_pb_HistogramProto_set_min(proto, min_);
  runnel_pb_HistogramProto_set_max(proto, max_);
  runnel_pb_HistogramProto_set_num(proto, count_);
  runnel_pb_HistogramProto_set_sum(proto, sum_);
  runnel_pb_HistogramProto_set_sum_squares(proto, sum_of_squares_);
  for (size_t i = 0; i < limits_.size(); ++i) {
    const bool joins_next = counts_[i] == 0 && i + 1 < limits_.size() && counts_[i + 1] == 0;
    if (join_empty_buckets && joins_next) continue;
    runnel_pb_HistogramProto_add_bucket_limit(proto, limits_[i], arena);
    runnel_pb_HistogramProto_add_bucket(proto, counts_[i], arena);
  }
  return SERIALIZE_PROTO(arena, HistogramProto, proto);
}

std::string ScalarSummary(std::span<const TString> tags, std::span<const float> values) {
  Arena arena;
  auto* summary = runnel_pb_Summary_new(arena);
  for (size_t i = 0; i < tags.size(); ++i) {
    auto* entry = runnel_pb_Summary_add_value(summary, arena);
    runnel_pb_Summary_Value_set_tag(entry, Alias(tags[i]));
    runnel_pb_Summary_Value_set_simple_value(entry, values[i]);
  }
  return SERIALIZE_PROTO(arena, Summary, summary);
}

StatusOr<std::string> HistogramSummary(std::string_view tag, std::span<const double> values) {
  Histogram histogram(BucketLimits());
  for (const double value : values) {
    RN_REQUIRE(std::isfinite(value), "the histogram '", tag, "' has the value ", value);
    histogram.Add(value);
  }
  Arena arena;
  auto* summary = runnel_pb_Summary_new(arena);
  auto* entry = runnel_pb_Summary_add_value(summary, arena);
  runnel_pb_Summary_Value_set_tag(entry, Alias(tag));
  runnel_pb_Summary_Value_set_histo(entry,
                                    arena.Copy(histogram.Serialize(/*join_empty_buckets=*/true)));
  return SERIALIZE_PROTO(arena, Summary, summary);
}

StatusOr<std::string> MergeSummaries(std::span<const std::string_view> summaries) {
  Arena arena;
  std::set<std::string_view> tags;
  std::string merged;
  for (const std::string_view bytes : summaries) {
    RN_ASSIGN_OR_RETURN(const auto* summary, PARSE_PROTO(arena, Summary, bytes));
    for (const auto* entry : Repeated(runnel_pb_Summary_value, summary)) {
      const std::string_view tag = View(runnel_pb_Summary_Value_tag(entry));
      RN_REQUIRE(tag.empty() || tags.insert(tag).second, "the tag '", tag, "' occurs twice");
    }
    merged += bytes;  // Concatenating messages concatenates their repeated fields.
  }
  return merged;
}

}  // namespace runnel
