// The generated signatures parse, and say what their lines do.

#include <gtest/gtest.h>

#include "core/op/registry.h"

namespace runnel {
namespace {

TEST(KnownOpsTest, EverySignatureParses) {
  const std::vector<std::string_view> names = AllOpNames();
  EXPECT_GT(names.size(), 800U);
  for (const std::string_view name : names) EXPECT_EQ(FindOp(name).status(), OkStatus()) << name;
}

TEST(KnownOpsTest, KeepsArgumentsAttrsAndTraits) {
  const StatusOr<const Op*> op = FindOp("TPUReplicatedInput");
  ASSERT_EQ(op.status(), OkStatus());
  EXPECT_EQ((*op)->entry, nullptr);
  EXPECT_EQ((*op)->signature.inputs.at(0).number_attr, "N");
  EXPECT_EQ((*op)->signature.FindAttr("index")->default_value->AsInt(), -1);
  EXPECT_FALSE((*op)->signature.is_stateful);
  EXPECT_TRUE(FindOp("InfeedDequeue").value()->signature.is_stateful);
}

}  // namespace
}  // namespace runnel
