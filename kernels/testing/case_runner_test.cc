// The harness accepts the language of README.md, and fails each kind of wrong case.

#include "kernels/testing/case_runner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/testing/syntax.h"

namespace runnel::optest {
namespace {

using testing::HasSubstr;

// What is wrong with the cases in `source`; empty if they pass.
std::string Complaint(std::string_view source) {
  try {
    for (const Case& test_case : ParseCases(source)) {
      if (const auto failure = RunCase(test_case)) {
        return std::to_string(failure->line) + ": " + failure->message;
      }
    }
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

TEST(CaseRunnerTest, AcceptsEveryFormOfTensor) {
  EXPECT_EQ(Complaint(R"(
Identity(half[2, 2]{1, -0.5, nan, -inf}) -> half[2, 2]{1, -0.5, nan, -inf} within 0
Identity(bfloat16[2]{iota(1, 0.5)}) -> bfloat16[2]{1, 1.5}  # A comment.
Identity(uint64{18446744073709551615}) -> uint64{18446744073709551615}
Identity(complex64[2]{(1, -2), 3}) -> complex64[2]{(1, -2), (3, 0)}
Identity(["a\x00b\"", "é"]) -> string[2]{"a\000b\x22", "\303\251"}
Identity(quint8[2, 2]{7}) -> quint8[2, 2]{7, 7, 7, 7}
Identity(float[0, 3]{}) -> float[0, 3] static [0, 3]
Identity([true, false])
    -> bool[2]{1, 0}
Identity(const [0.5, 1]) -> float[2]{0.5, 1}
)"),
            "");
}

TEST(CaseRunnerTest, AcceptsListsAttrsNamesAndState) {
  EXPECT_EQ(Complaint(R"(
Sum(int64[2, 3]{iota}, [1], keep_dims=true) -> int64[2, 1]{3, 12}
ConcatV2([float[1]{1},
          float[2]{2, 3}], 0) -> float[3]{1, 2, 3}
AddV2(float[2], float[3]) -> INVALID_ARGUMENT
case outputs have names:
  values, indices = Unique([7, 5, 7]) -> _, [0, 1, 0]
  Neg(values) -> [-7, -5]
  Unique([7, 5, 7]).1 -> indices
case a variable keeps what is assigned to it:
  v = VarHandleOp(dtype=float, shape=[?])
  AssignVariableOp(v, float[2]{1, 2})
  ReadVariableOp(v, dtype=float) -> float[2]{1, 2}
  ReadVariableOp(v, ^AssignVariableOp(v, [3.0]), dtype=float) -> [3.0]
)"),
            "");
}

TEST(CaseRunnerTest, ChecksGradients) {
  EXPECT_EQ(Complaint("grad MatMul(double[2, 3], double[3, 4])"), "");
  EXPECT_EQ(Complaint("grad Mul(complex64[3], complex64[3])"), "");
  EXPECT_THAT(Complaint("case half of the slope is hidden:\n"
                        "  x = double[3]\n"
                        "  grad AddV2(x, StopGradient(x))"),
              HasSubstr("3: run fed: gradient 0: element 0"));
}

TEST(CaseRunnerTest, FailsWrongResults) {
  EXPECT_THAT(Complaint("Identity([1, 2]) -> [1, 3]"), HasSubstr("element 1 is 2, not 3"));
  EXPECT_THAT(Complaint("Identity(1.0) -> 1.001"), HasSubstr("element 0"));
  EXPECT_THAT(Complaint("Identity(nan) -> 1.0"), HasSubstr("element 0"));
  EXPECT_THAT(Complaint("Identity(0.0) -> -0.0 within 0"), HasSubstr("element 0"));
  EXPECT_THAT(Complaint(R"(Identity("a") -> "b")"), HasSubstr("element 0"));
  EXPECT_THAT(Complaint("Identity(1) -> 1.0"), HasSubstr("the dtype differs"));
  EXPECT_THAT(Complaint("Identity([1]) -> 1"), HasSubstr("the shape differs"));
  EXPECT_THAT(Complaint("Identity([1]) -> [1] static [?]"), HasSubstr("inferred shape is [1]"));
  EXPECT_THAT(Complaint("Identity(1) -> NOT_FOUND"), HasSubstr("it succeeded"));
  EXPECT_THAT(Complaint("AddV2(1, 1.0) -> NOT_FOUND"), HasSubstr("got INVALID_ARGUMENT"));
}

TEST(CaseRunnerTest, FailsMalformedCases) {
  EXPECT_THAT(Complaint("\nIdentity(1 2)"), HasSubstr("line 2: expected ',' or ')'"));
  EXPECT_THAT(Complaint("Identity(float[3]{1, 2})"), HasSubstr("needs 3 values"));
  EXPECT_THAT(Complaint("Identity(x)"), HasSubstr("'x' is neither a number nor a known name"));
  EXPECT_THAT(Complaint("Identity(1, axis=0)"), HasSubstr("no attr 'axis'"));
}

}  // namespace
}  // namespace runnel::optest
