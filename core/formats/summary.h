// Makes serialized Summary messages, which training graphs give to TensorBoard.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/tensor/tstring.h"

namespace runnel {

// Counts values in buckets. Not thread-safe.
class Histogram {
 public:
  // `limits` are the rising upper ends of the buckets. One more takes all greater values.
  explicit Histogram(std::vector<double> limits);

  void Add(double value);
  // As a HistogramProto.
  std::string Serialize(bool join_empty_buckets) const;

 private:
  std::vector<double> limits_;
  std::vector<double> counts_;
  double min_ = std::numeric_limits<double>::max();
  double max_ = std::numeric_limits<double>::lowest();
  double count_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

// There must be a value for each tag.
std::string ScalarSummary(std::span<const TString> tags, std::span<const float> values);

// INVALID_ARGUMENT if a value is not finite.
StatusOr<std::string> HistogramSummary(std::string_view tag, std::span<const double> values);

// INVALID_ARGUMENT if one is malformed, or if a tag occurs twice.
StatusOr<std::string> MergeSummaries(std::span<const std::string_view> summaries);

}  // namespace runnel
