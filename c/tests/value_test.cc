// Statuses, buffers, strings and tensors.
#include <array>
#include <cerrno>
#include <map>

#include "c/tests/client.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

TEST(Version, IsTheCompatibleRelease) { EXPECT_STREQ(TF_Version(), "2.19.1"); }

TEST(StatusTest, HoldsCodeAndMessage) {
  const Status status;
  EXPECT_OK(status);
  EXPECT_STREQ(TF_Message(status), "");
  TF_SetStatus(status, TF_CANCELLED, "stopped");
  EXPECT_CODE(status, TF_CANCELLED);
  EXPECT_STREQ(TF_Message(status), "stopped");
  TF_SetStatus(status, TF_OK, "ignored");
  EXPECT_STREQ(TF_Message(status), "");
}

std::map<std::string, std::string> Payloads(const TF_Status* status) {
  std::map<std::string, std::string> payloads;
  const auto visit = [](const char* key, const char* value, void* all) {
    (*static_cast<decltype(payloads)*>(all))[key] = value;
  };
  TF_ForEachPayload(status, visit, &payloads);
  return payloads;
}

TEST(StatusTest, PayloadsBelongToOneError) {
  const Status status;
  TF_SetPayload(status, "ignored", "0");
  EXPECT_THAT(Payloads(status), IsEmpty());
  TF_SetStatus(status, TF_ABORTED, "first");
  TF_SetPayload(status, "a", "1");
  TF_SetPayload(status, "b", "2");
  TF_SetPayload(status, "a", "3");
  EXPECT_THAT(Payloads(status), ElementsAre(Pair("a", "3"), Pair("b", "2")));
  TF_SetStatus(status, TF_ABORTED, "second");
  EXPECT_THAT(Payloads(status), IsEmpty());
}

TEST(StatusTest, TranslatesErrno) {
  const Status status;
  for (const auto& [error, code] : std::map<int, TF_Code>{{ENOENT, TF_NOT_FOUND},
                                                          {EACCES, TF_PERMISSION_DENIED},
                                                          {EEXIST, TF_ALREADY_EXISTS},
                                                          {ENOSPC, TF_RESOURCE_EXHAUSTED},
                                                          {EINVAL, TF_INVALID_ARGUMENT},
                                                          {EISDIR, TF_FAILED_PRECONDITION}}) {
    TF_SetStatusFromIOError(status, error, "opening x");
    EXPECT_CODE(status, code);
    EXPECT_THAT(TF_Message(status), StartsWith("opening x"));
  }
  TF_SetStatusFromIOError(status, 0, "fine");
  EXPECT_OK(status);
}

TEST(BufferTest, CopiesAndFrees) {
  const std::string bytes("a\0b", 3);
  const Buffer copy(bytes);
  EXPECT_NE(copy->data, bytes.data());
  EXPECT_EQ(copy.bytes(), bytes);
  EXPECT_EQ(TF_GetBuffer(copy).data, copy->data);

  static size_t freed;
  freed = 0;
  TF_Buffer* borrowed = TF_NewBuffer();
  EXPECT_EQ(borrowed->data, nullptr);
  *borrowed = {bytes.data(), bytes.size(), [](void*, size_t length) { freed += length; }};
  TF_DeleteBuffer(borrowed);
  EXPECT_EQ(freed, 3);
}

TEST(DataType, Sizes) {
  constexpr std::array kSizes = {0, 4, 8,  4, 1, 2, 1, 0, 8, 8, 1, 1, 1, 4, 2, 2,
                                 2, 2, 16, 2, 0, 0, 4, 8, 1, 1, 1, 1, 1, 1, 1};
  for (size_t type = 1; type < kSizes.size(); ++type) {
    EXPECT_EQ(TF_DataTypeSize(static_cast<TF_DataType>(type)), kSizes[type]) << type;
  }
}

std::string_view View(const TF_TString& string) {
  return {TF_StringGetDataPointer(&string), TF_StringGetSize(&string)};
}

TEST(String, TakesTheFormThatFits) {
  static_assert(sizeof(TF_TString) == 24);
  const std::string text(23, 'x');
  TF_TString string;
  TF_StringInit(&string);
  EXPECT_EQ(View(string), "");
  TF_StringCopy(&string, text.data(), 22);
  EXPECT_EQ(TF_StringGetType(&string), TF_TSTR_SMALL);
  EXPECT_EQ(TF_StringGetCapacity(&string), 22);
  TF_StringCopy(&string, text.data(), 23);
  EXPECT_EQ(TF_StringGetType(&string), TF_TSTR_LARGE);
  EXPECT_EQ(TF_StringGetCapacity(&string), 31);
  EXPECT_STREQ(TF_StringGetDataPointer(&string), text.c_str());
  TF_StringAssignView(&string, text.data(), 5);
  EXPECT_EQ(TF_StringGetType(&string), TF_TSTR_VIEW);
  EXPECT_EQ(TF_StringGetDataPointer(&string), text.data());
  EXPECT_EQ(TF_StringGetCapacity(&string), 0);
  TF_StringDealloc(&string);
}

TEST(String, InlineFunctionsAgreeWithTheLibrary) {
  TF_TString string;
  TF_TString other;
  TF_TString_Init(&string);
  TF_TString_Init(&other);
  std::string expected;
  for (int i = 0; i < 40; ++i) {
    TF_TString_AppendN(&string, "abc", 3);
    expected += "abc";
    ASSERT_EQ(View(string), expected);
  }
  for (const size_t size : {200, 90, 23, 22, 0, 30}) {
    TF_TString_Resize(&string, size, '.');
    expected.resize(size, '.');
    ASSERT_EQ(View(string), expected);
  }
  TF_TString_Assign(&other, &string);
  TF_TString_Append(&other, &string);
  TF_TString_Move(&string, &other);
  EXPECT_EQ(View(string), expected + expected);
  EXPECT_EQ(View(other), "");
  TF_TString_AssignView(&string, expected.data(), 4);
  TF_TString_GetMutableDataPointer(&string)[0] = '!';
  EXPECT_EQ(View(string), "!...");
  EXPECT_EQ(expected[0], '.');
  EXPECT_EQ(TF_TString_Resize(&string, SIZE_MAX, ' '), nullptr);
  EXPECT_EQ(View(string), "!...");
  TF_TString_Dealloc(&string);
}

TEST(String, OffsetFormCanBeFed) {
  struct {
    TF_TString string;
    std::array<char, 4> bytes;
  } memory{{}, {'f', 'a', 'r', '!'}};
  memory.string.u.offset = {4 << 2 | TF_TSTR_OFFSET, sizeof(TF_TString), 0};
  EXPECT_EQ(View(memory.string), "far!");
  const Tensor tensor(TF_NewTensor(
      TF_STRING, nullptr, 0, &memory, sizeof(TF_TString), [](void*, size_t, void*) {}, nullptr));
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_STRING);
  const TF_Output y = graph.ListOp("Pack", {x, x});
  EXPECT_THAT(StringsOf(Session(graph).Run({{x, tensor}}, {y})[0]), ElementsAre("far!", "far!"));
}

TEST(TensorTest, DescribesItself) {
  const Tensor tensor = Floats({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(TF_TensorType(tensor), TF_FLOAT);
  EXPECT_THAT(DimsOf(tensor), ElementsAre(2, 3));
  EXPECT_EQ(TF_TensorElementCount(tensor), 6);
  EXPECT_EQ(TF_TensorByteSize(tensor), 24);
  EXPECT_TRUE(TF_TensorIsAligned(tensor));
  const Dims transposed = {3, 2};
  TF_SetShape(tensor, transposed.data(), 2);
  EXPECT_EQ(DimsOf(tensor), transposed);
  EXPECT_EQ(TF_TensorElementCount(Floats({2, 0}, {})), 0);
}

class CallerMemory : public ::testing::Test {
 protected:
  TF_Tensor* Wrap(const Dims& dims, size_t offset, size_t bytes) {
    const auto release = [](void*, size_t, void* count) { ++*static_cast<int*>(count); };
    return TF_NewTensor(TF_FLOAT, dims.data(), static_cast<int>(dims.size()), &memory_[offset],
                        bytes, release, &releases_);
  }

  alignas(64) std::array<float, 32> memory_{0, 1, 2, 3, 4};
  int releases_ = 0;
};

TEST_F(CallerMemory, IsAdoptedWhenAligned) {
  EXPECT_EQ(TF_TensorDefaultAlignment(), 64);
  TF_Tensor* tensor = Wrap({4}, 0, 16);
  EXPECT_EQ(TF_TensorData(tensor), memory_.data());
  EXPECT_EQ(TF_TensorMaybeMove(tensor), nullptr);
  EXPECT_EQ(releases_, 0);
  TF_DeleteTensor(tensor);
  EXPECT_EQ(releases_, 1);
}

TEST_F(CallerMemory, IsCopiedOtherwise) {
  const Tensor tensor(Wrap({4}, 1, 16));
  EXPECT_EQ(releases_, 1);
  EXPECT_TRUE(TF_TensorIsAligned(tensor));
  EXPECT_THAT(FloatsOf(tensor), ElementsAre(1, 2, 3, 4));
}

TEST_F(CallerMemory, IsReleasedWhenTooShort) {
  EXPECT_EQ(Wrap({5}, 0, 16), nullptr);
  EXPECT_EQ(releases_, 1);
}

TEST_F(CallerMemory, MayBeLongerThanTheShape) {
  const Tensor tensor(Wrap({2}, 0, 16));
  EXPECT_EQ(TF_TensorElementCount(tensor), 2);
  EXPECT_GE(TF_TensorByteSize(tensor), 8);
}

TEST_F(CallerMemory, IsReleasedWhenTheShapeIsInvalid) {
  SKIP_ON_REFERENCE();
  EXPECT_EQ(Wrap({-1}, 0, 16), nullptr);
  EXPECT_EQ(Wrap({1LL << 40, 1LL << 40}, 0, 16), nullptr);
  EXPECT_EQ(releases_, 2);
}

TEST(TensorTest, RefusesWhatItCannotHold) {
  SKIP_ON_REFERENCE();
  const Dims huge = {10'000'000, 10'000'000};
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, huge.data(), 2, 400'000'000'000'000), nullptr);
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, huge.data(), 1, 8), nullptr);
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, huge.data(), -1, 8), nullptr);
  EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, nullptr, 1, 8), nullptr);
  EXPECT_EQ(TF_AllocateTensor(static_cast<TF_DataType>(31), nullptr, 0, 8), nullptr);

  const Tensor tensor = Floats({2}, {1, 2});
  TF_SetShape(tensor, huge.data(), 1);
  EXPECT_THAT(DimsOf(tensor), ElementsAre(2));
  EXPECT_EQ(TF_Dim(tensor, 1), -1);
  EXPECT_EQ(TF_Dim(tensor, -1), -1);
}

// Kernels multiply some of a tensor's dimensions, and count on that not to overflow.
TEST(TensorTest, RefusesAnEmptyShapeWhoseOtherDimensionsOverflow) {
  SKIP_ON_REFERENCE();
  constexpr int64_t kLong = int64_t{1} << 40;
  const Tensor empty = Floats({0, kLong}, {});
  for (const Dims& dims : {Dims{0, kLong, kLong}, Dims{kLong, kLong, 0}}) {
    EXPECT_EQ(TF_AllocateTensor(TF_FLOAT, dims.data(), 3, 0), nullptr);
    EXPECT_EQ(TF_NewTensor(TF_FLOAT, dims.data(), 3, nullptr, 0, nullptr, nullptr), nullptr);
    TF_SetShape(empty, dims.data(), 3);
    EXPECT_THAT(DimsOf(empty), ElementsAre(0, kLong));
  }
}

TEST(TensorTest, BitcastSharesMemory) {
  const Status status;
  const Tensor from = Floats({2}, {0, 1});
  const Tensor to = Int(7);
  const Dims too_many = {3};
  TF_TensorBitcastFrom(from, TF_INT32, to, too_many.data(), 1, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(IntsOf(to), ElementsAre(7));

  const Dims dims = {1, 2};
  TF_TensorBitcastFrom(from, TF_STRING, to, dims.data(), 2, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_TensorBitcastFrom(from, TF_INT32, to, dims.data(), 2, status);
  ASSERT_OK(status);
  EXPECT_EQ(TF_TensorData(to), TF_TensorData(from));
  EXPECT_THAT(IntsOf(to), ElementsAre(0, 0x3f800000));
  EXPECT_EQ(TF_TensorMaybeMove(from), nullptr);
}

TEST(TensorTest, SoleOwnerMayMove) {
  const Tensor tensor = Floats({2}, {0, 1});
  EXPECT_EQ(TF_TensorMaybeMove(tensor), tensor.get());
}

TEST(TensorTest, ComesFromProto) {
  const Status status;
  const Tensor tensor = Int(0);
  TF_TensorFromProto(
      Buffer(Proto("TensorProto",
                   "dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: [1, 2]")),
      tensor, status);
  ASSERT_OK(status);
  EXPECT_THAT(FloatsOf(tensor), ElementsAre(1, 2, 2));
  TF_TensorFromProto(Buffer("\xff"), tensor, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace runnel::client
