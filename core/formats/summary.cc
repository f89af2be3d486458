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

void WriteHistogram(std::span<const double> values, runnel_pb_HistogramProto* proto, Arena& arena) {
  const std::vector<double> limits = BucketLimits();
  std::vector<double> counts(limits.size());
  double smallest = kLargest;
  double largest = -kLargest;
  double sum = 0;
  double sum_of_squares = 0;
  for (const double value : values) {
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()];
    smallest = std::min(smallest, value);
    largest = std::max(largest, value);
    sum += value;
    sum_of_squares += value * value;
  }
  runnel_pb_HistogramProto_set_min(proto, smallest);
  runnel_pb_HistogramProto_set_max(proto, largest);
  runnel_pb_HistogramProto_set_num(proto, static_cast<double>(values.size()));
  runnel_pb_HistogramProto_set_sum(proto, sum);
  runnel_pb_HistogramProto_set_sum_squares(proto, sum_of_squares);
  for (size_t i = 0; i < limits.size(); ++i) {
    // A run of empty buckets is written as one.
    if (counts[i] == 0 && i + 1 < limits.size() && counts[i + 1] == 0) continue;
    runnel_pb_HistogramProto_add_bucket_limit(proto, limits[i], arena);
    runnel_pb_HistogramProto_add_bucket(proto, counts[i], arena);
  }
}

}  // namespace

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
  for (const double value : values) {
    RN_REQUIRE(std::isfinite(value), "the histogram '", tag, "' has the value ", value);
  }
  Arena arena;
  auto* summary = runnel_pb_Summary_new(arena);
  auto* entry = runnel_pb_Summary_add_value(summary, arena);
  runnel_pb_Summary_Value_set_tag(entry, Alias(tag));
  WriteHistogram(values, runnel_pb_Summary_Value_mutable_histo(entry, arena), arena);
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
