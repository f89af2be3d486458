// Matchers and fixtures for the tests of file formats.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/files.h"
#include "core/base/status.h"
#include "core/formats/text_format.h"

namespace runnel {

inline const Status& StatusOf(const Status& status) { return status; }
template <typename T>
const Status& StatusOf(const StatusOr<T>& result) {
  return result.status();
}

// These match a Status or a StatusOr.
MATCHER(Succeeds, "") {
  *result_listener << StatusOf(arg).ToString();
  return StatusOf(arg).ok();
}
MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << StatusOf(arg).ToString();
  return StatusOf(arg).code() == code && StatusOf(arg).message().find(text) != std::string::npos;
}

// Throws, which fails the test, if there is no value.
template <typename T>
T ValueOf(StatusOr<T> result) {
  EXPECT_TRUE(result.ok()) << result.status();
  return std::move(result).value();
}

inline std::string Binary(std::string_view message, std::string_view text) {
  return ValueOf(TextToBinary(message, text));
}

// A new, empty directory, with an awkward name.
inline std::string NewDirectory() {
  std::string path = JoinPath(::testing::TempDir(), "mes modèles XXXXXX");
  EXPECT_NE(mkdtemp(path.data()), nullptr);
  return path;
}

}  // namespace runnel
