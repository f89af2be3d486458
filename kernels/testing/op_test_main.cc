// Makes a GoogleTest test of each case in the .optest files named on the command line.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernels/testing/case_runner.h"
#include "kernels/testing/syntax.h"

namespace runnel::optest {
namespace {

class CaseTest : public testing::Test {
 public:
  CaseTest(std::string path, Case test_case)
      : path_(std::move(path)), case_(std::move(test_case)) {}

  void TestBody() override {
    if (kOnReference && case_.ours_only) GTEST_SKIP();
    if (const std::optional<Failure> failure = RunCase(case_)) {
      ADD_FAILURE_AT(path_.c_str(), failure->line) << failure->message;
    }
  }

 private:
  std::string path_;
  Case case_;
};

// Tests are named FILE.LINE_TITLE.
void RegisterFile(const std::string& path) {
  const std::string file_name = path.substr(path.rfind('/') + 1);
  const std::string suite = file_name.substr(0, file_name.rfind('.'));
  for (const Case& test_case : ReadCases(path)) {
    std::string name = absl::StrCat(test_case.line, "_", test_case.name);
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, path.c_str(),
                          test_case.line, [=] { return new CaseTest(path, test_case); });
  }
}

}  // namespace
}  // namespace runnel::optest

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    try {
      runnel::optest::RegisterFile(argv[i]);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", argv[i], error.what());
      return 1;
    }
  }
  return RUN_ALL_TESTS();
}
