// Makes serialized Summary messages, which training graphs give to TensorBoard.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/tensor/tstring.h"

namespace runnel {

// There must be a value for each tag.
std::string ScalarSummary(std::span<const TString> tags, std::span<const float> values);

// INVALID_ARGUMENT if a value is not finite.
StatusOr<std::string> HistogramSummary(std::string_view tag, std::span<const double> values);

// INVALID_ARGUMENT if one is malformed, or if a tag occurs twice.
StatusOr<std::string> MergeSummaries(std::span<const std::string_view> summaries);

}  // namespace runnel
