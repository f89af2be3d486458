// Tests of checkpoints and the formats under them, whole and damaged.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <numeric>
#include <random>
#include <thread>

#include "core/formats/bundle_index.h"
#include "core/formats/checkpoint_reader.h"
#include "core/formats/checkpoint_writer.h"
#include "core/formats/crc32c.h"
#include "core/formats/snappy.h"
#include "core/formats/table.h"
#include "core/formats/testing.h"
#include "core/formats/wire.h"

namespace runnel {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::SizeIs;
using enum StatusCode;

TEST(Crc32c, MatchesKnownValues) {
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(PortableCrc32c(std::string(32, '\0')), 0x8a9136aa);
  std::string bytes(100'000, '\0');
  std::ranges::generate(bytes, std::minstd_rand(bytes.size()));
  for (const size_t split : {0, 1, 7, 24'575, 24'576, 60'001}) {
    EXPECT_EQ(Crc32c(std::string_view(bytes).substr(split), Crc32c(bytes.substr(0, split))),
              PortableCrc32c(bytes));
  }
}

TEST(Snappy, ReadsEveryKindOfElement) {
  EXPECT_EQ(SnappyUncompress("\x0d\x04xy\x05\x02\x0a\x01\x00\x07\x0a\x00\x00\x00\x00z"s),
            "xyxyxyxxxxxyz");
  EXPECT_EQ(SnappyUncompress("\x64\xf0\x63" + std::string(100, 'x')), std::string(100, 'x'));
  for (const std::string& malformed :
       {""s, "\x02\x04x"s, "\x05\x00x\x01\x02"s, "\x05\x00x\x01\x00"s, "\x01\x04xy"s,
        "\xff\xff\xff\xff\x0f\x00x"s}) {
    EXPECT_EQ(SnappyUncompress(malformed), std::nullopt);
  }
}

TensorSlice Slice(std::string_view text) { return ValueOf(TensorSlice::Parse(text)).value(); }

TEST(TensorSlice, HasTheKeysThatTensorFlowLooksFor) {
  EXPECT_EQ(Slice("9000 6 64,8192:-").Key("w\xff"), "\0w\xff\0\0\1\1\2\xc0\x40\xe0\x20\0\x80\x7f"s);
  EXPECT_EQ(TensorSlice::Whole({}).Key("w"), "\0w\0\1\0"s);
}

TEST(TensorSlice, RefusesBadText) {
  for (const char* text : {"4", "4 0,5", "4 -1,2", "4 1,0", "4 4 -", "x -", "4 1", "-4 -",
                           "4 9223372036854775807,2"}) {
    EXPECT_EQ(TensorSlice::Parse(text).status().code(), kInvalidArgument) << text;
  }
}

Tensor Iota(const Shape& shape, int32_t first = 0) {
  Tensor tensor(DType::kInt32, shape);
  std::iota(tensor.flat<int32_t>().begin(), tensor.flat<int32_t>().end(), first);
  return tensor;
}

class Checkpoint : public ::testing::Test {
 protected:
  StatusOr<Tensor> Read(std::string_view name) const {
    RN_ASSIGN_OR_RETURN(const auto reader, CheckpointReader::Open(prefix_));
    return reader->Read(name);
  }
  Status Save(const Tensor& value) const { return WriteBundle(prefix_, {{{"v", value, {}}}}); }
  std::vector<std::string> Files() const {
    return ValueOf(MatchingPaths(JoinPath(directory_, "*")));
  }

  // Writes a table with `first` under the empty key, `second` under `key`.
  static void WriteTable(const std::string& path, const std::string& first, const std::string& key,
                         const std::string& second) {
    const auto file = ValueOf(WritableFile::Create(path));
    TableWriter table(*file);
    ASSERT_TRUE(table.Add("", first).ok() && table.Add(key, second).ok() && table.Finish().ok());
  }

  const std::string directory_ = NewDirectory();
  const std::string prefix_ = JoinPath(directory_, "model");
  const std::string index_ = prefix_ + ".index";
  const std::string data_ = prefix_ + ".data-00000-of-00001";
};

TEST_F(Checkpoint, TableReadsSharedPrefixesInCompressedBlocks) {
  std::string file;
  const auto append_block = [&](std::string block, char compression) {
    std::string handle = {static_cast<char>(file.size()), static_cast<char>(block.size())};
    block += compression;
    file += block;
    wire::AppendFixed(file, MaskCrc32c(Crc32c(block)));
    return handle;
  };
  const std::string restarts = "\0\0\0\0\1\0\0\0"s;
  const std::string data = append_block("\x14\x4c\0\3\1key1\2\1\1z2"s + restarts, 1);
  std::string footer = "\0\0"s + append_block("\0\1\2l"s + data + restarts, 0);
  footer.resize(40);
  ASSERT_THAT(WriteFile(prefix_, file + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb"), Succeeds());
  const Table table = ValueOf(Table::Open(prefix_));
  EXPECT_EQ(ValueOf(table.Get("kez")), "2");
  EXPECT_THAT(table.Get("kex"), FailsWith(kDataLoss, "missing"));
  EXPECT_THAT(table.Get("z"), FailsWith(kDataLoss, "missing"));
}

TEST_F(Checkpoint, BothFormatsKeepEveryType) {
  std::vector<TensorToSave> tensors = {
      {"strings", Tensor::Vector<TString>({TString(""), TString(std::string(300, 'x'))}), {}},
      {"empty", Iota({0, 3}), {}},
      {"large", Iota({300, 500}), {}}};
  for (int number = 1; number < kNumDTypes; ++number) {
    const auto type = static_cast<DType>(number);
    if (!IsPlain(type)) continue;
    Tensor value(type, {2, 3});
    std::iota(value.bytes(), value.bytes() + value.byte_size(), static_cast<char>(-50));
    if (type == DType::kBool) value = Tensor::Vector<bool>({true, false});
    tensors.push_back({StrCat(type), value, {}});
  }
  for (int i = 0; i < 2000; ++i) tensors.push_back({StrCat("layer/", i, "/bias"), Iota({}, i), {}});
  for (const auto write : {WriteSliceFile, WriteBundle}) {
    ASSERT_THAT(write(prefix_, tensors), Succeeds());
    const auto reader = ValueOf(CheckpointReader::Open(prefix_));
    EXPECT_EQ(reader->contents().size(), tensors.size());
    for (const TensorToSave& tensor : tensors) {
      EXPECT_TRUE(SameContents(ValueOf(reader->Read(tensor.name)), tensor.value)) << tensor.name;
    }
    EXPECT_THAT(reader->Read("absent"), FailsWith(kNotFound, "absent"));
  }
}

TEST_F(Checkpoint, AssemblesSlicesFromShards) {
  const std::vector<std::string> shards = {prefix_ + "-0", prefix_ + "-1"};
  const TensorToSave left{"w", Iota({2, 1}), Slice("2 4 -:0,1")};
  const TensorToSave right{"w", Iota({2, 2}, 10), Slice("2 4 -:1,2")};
  for (const auto write : {WriteSliceFile, WriteBundle}) {
    ASSERT_THAT(write(shards[0], {{left}}), Succeeds());
    ASSERT_THAT(write(shards[1], {{right}}), Succeeds());
    if (write == WriteBundle) {
      ASSERT_THAT(MergeBundles(shards, prefix_), Succeeds());
      EXPECT_FALSE(PathExists(shards[0] + ".index"));
    }
    const auto reader =
        ValueOf(CheckpointReader::Open(write == WriteBundle ? prefix_ : prefix_ + "-?"));
    EXPECT_THAT(reader->contents(), SizeIs(1));
    EXPECT_THAT(ValueOf(reader->Read("w", Slice("2 4 -:0,3"))).flat<int32_t>(),
                ElementsAre(0, 10, 11, 1, 12, 13));
    EXPECT_THAT(ValueOf(reader->Read("w", Slice("2 4 1,1:2,1"))).flat<int32_t>(), ElementsAre(13));
    EXPECT_THAT(reader->Read("w"), FailsWith(kInvalidArgument, "cover 6 elements"));
    EXPECT_THAT(reader->Read("w", Slice("2 3 -:-")), FailsWith(kInvalidArgument, "[2,4]"));
  }
}

TEST_F(Checkpoint, NoDamageGivesWrongValues) {
  const Tensor strings = Tensor::Vector<TString>({TString("one"), TString("three")});
  for (const Tensor& value : {Iota({5}), strings}) {
    for (const std::string& path : {prefix_, index_, data_}) {
      for (const std::string& file : Files()) ASSERT_THAT(DeleteFile(file), Succeeds());
      const std::vector<TensorToSave> tensors = {{"v", value, {}}};
      ASSERT_THAT((path == prefix_ ? WriteSliceFile : WriteBundle)(prefix_, tensors), Succeeds());
      const std::string whole = ValueOf(ReadFile(path));
      for (size_t at = 0; at < whole.size(); ++at) {
        ASSERT_THAT(WriteFile(path, whole.substr(0, at)), Succeeds());
        EXPECT_EQ(Read("v").status().code(), path == data_ ? kOutOfRange : kDataLoss);
        std::string flipped = whole;
        flipped[at] ^= 0x14;
        ASSERT_THAT(WriteFile(path, flipped), Succeeds());
        const StatusOr<Tensor> read = Read("v");  // Padding is not checked.
        EXPECT_TRUE(read.ok() ? SameContents(*read, value) : read.status().code() == kDataLoss);
      }
    }
  }
}

TEST_F(Checkpoint, SizesInAnIndexAllocateNothing) {
  ASSERT_THAT(Save(Iota({2})), Succeeds());
  const auto read_entry = [&](std::string_view entry, const char* header = "num_shards: 1") {
    WriteTable(index_, Binary("BundleHeaderProto", header), "v", Binary("BundleEntryProto", entry));
    return Read("v");
  };
  const std::string huge = " shape { dim { size: 1000000000000 } } ";
  EXPECT_THAT(read_entry("dtype: DT_INT8 size: 1000000000000" + huge),
              FailsWith(kOutOfRange, "truncated"));
  EXPECT_THAT(read_entry("dtype: DT_INT8 size: 8" + huge), FailsWith(kDataLoss, "8 bytes"));
  EXPECT_THAT(read_entry("dtype: DT_STRING size: 8" + huge), FailsWith(kDataLoss, "8 bytes"));
  EXPECT_THAT(read_entry("dtype: DT_INT8 slices { extent {} }" + huge),
              FailsWith(kDataLoss, "lacks"));
  EXPECT_THAT(read_entry("dtype: DT_INT8 slices {}" + huge), FailsWith(kDataLoss, "rank 0"));
  EXPECT_THAT(read_entry("dtype: DT_INT8 offset: -1"), FailsWith(kDataLoss, "offset -1"));
  EXPECT_THAT(read_entry("dtype: DT_INT8 shard_id: 1"), FailsWith(kDataLoss, "shard 1"));
  EXPECT_THAT(read_entry("dtype: 77"), FailsWith(kDataLoss, "type"));
  EXPECT_THAT(read_entry("dtype: DT_VARIANT"), FailsWith(kUnimplemented, "variant"));
  EXPECT_THAT(read_entry("", "endianness: BIG"), FailsWith(kUnimplemented, "big-endian"));
  EXPECT_THAT(read_entry("", "version { min_consumer: 2 }"), FailsWith(kDataLoss, "version 2"));

  ASSERT_THAT(DeleteFile(index_), Succeeds());
  WriteTable(prefix_,
             Binary("SavedTensorSlices",
                    "meta { tensor { name: 'v' type: DT_INT8" + huge + "slice { extent {} } } }"),
             TensorSlice::Whole({1}).Key("v"),
             Binary("SavedTensorSlices", "data { data { int_val: 1 } }"));
  EXPECT_THAT(Read("v"), FailsWith(kDataLoss, "only 1 values"));
}

TEST_F(Checkpoint, NamesWhatIsMissing) {
  EXPECT_THAT(Read("v"), FailsWith(kNotFound, index_));
  for (const std::string& path : {index_, data_}) {
    ASSERT_THAT(Save(Iota({2})), Succeeds());
    ASSERT_THAT(WriteFile(path, "version https://git-lfs.github.com/spec/v1\n"), Succeeds());
    EXPECT_THAT(Read("v"), FailsWith(kDataLoss, "Git LFS"));
  }
  ASSERT_THAT(DeleteFile(data_), Succeeds());
  EXPECT_THAT(Read("v"), FailsWith(kNotFound, data_));
}

TEST_F(Checkpoint, FailedSavesLeaveTheOlderOne) {
  ASSERT_THAT(Save(Iota({3}, 7)), Succeeds());
  ASSERT_THAT(Save(Iota({3})), Succeeds());
  const TensorToSave other{"v", Iota({2}), {}};
  EXPECT_THAT(WriteBundle(prefix_, {{other, other}}), FailsWith(kInvalidArgument, "twice"));
  EXPECT_THAT(WriteBundle(prefix_, {{{"", Iota({2}), {}}}}), FailsWith(kInvalidArgument, "name"));
  EXPECT_THAT(WriteBundle(prefix_, {{{"v", Iota({2}), Slice("4 0,3")}}}),
              FailsWith(kInvalidArgument, "[3]"));
  EXPECT_THAT(MergeBundles({{prefix_, prefix_}}, prefix_), FailsWith(kInvalidArgument, "twice"));

  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit small{.rlim_cur = 1000, .rlim_max = original.rlim_max};
  ASSERT_NE(std::signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const Status disk_full = Save(Iota({1000}));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &original), 0);
  EXPECT_EQ(disk_full.code(), kResourceExhausted);

  EXPECT_THAT(ValueOf(Read("v")).flat<int32_t>(), ElementsAre(0, 1, 2));
  EXPECT_THAT(Files(), ElementsAre(data_, index_));
}

TEST_F(Checkpoint, ConcurrentSavesDoNotMix) {
  const auto save = [&](int32_t length) {
    for (int time = 0; time < 5; ++time) EXPECT_THAT(Save(Iota({length})), Succeeds());
  };
  std::thread other(save, 2);
  save(3);
  other.join();
  EXPECT_THAT(Read("v"), Succeeds());
  EXPECT_THAT(Files(), ElementsAre(data_, index_));
}

mode_t ModeOf(const std::string& path) {
  struct stat info{};
  EXPECT_EQ(stat(path.c_str(), &info), 0) << path;
  return info.st_mode & 0777;
}

TEST_F(Checkpoint, ReplacedFilesKeepTheirModes) {
  const std::vector<TensorToSave> tensors = {{"v", Iota({2}), {}}};
  const auto save_both = [&] {
    ASSERT_THAT(WriteBundle(prefix_, tensors), Succeeds());
    ASSERT_THAT(WriteSliceFile(prefix_, tensors), Succeeds());
  };
  save_both();
  const std::pair<std::string, mode_t> modes[] = {{data_, 0600}, {index_, 0660}, {prefix_, 0400}};
  for (const auto& [path, mode] : modes) ASSERT_EQ(chmod(path.c_str(), mode), 0);
  save_both();
  for (const auto& [path, mode] : modes) EXPECT_EQ(ModeOf(path), mode) << path;

  const std::vector<std::string> parts = {directory_ + "/0", directory_ + "/1"};
  for (const std::string& part : parts)
    ASSERT_THAT(WriteBundle(part, {{{part, Iota({2}), {}}}}), Succeeds());
  ASSERT_THAT(MergeBundles(parts, prefix_), Succeeds());
  const std::string last = BundleDataPath(prefix_, 1, 2);
  EXPECT_THAT(Files(), ElementsAre(prefix_, BundleDataPath(prefix_, 0, 2), last, index_));
  EXPECT_EQ(ModeOf(last), 0600);
}

TEST_F(Checkpoint, OverlappingSlicesAreRefused) {
  const TensorToSave first{"v", Iota({2}), Slice("4 0,2")};
  const TensorToSave second{"v", Iota({2}), Slice("4 1,2")};
  const std::vector<std::string> parts = {prefix_ + "-0", prefix_ + "-1"};
  for (const auto write : {WriteSliceFile, WriteBundle}) {
    EXPECT_THAT(write(prefix_, {{first, second}}), FailsWith(kInvalidArgument, "overlap"));
    ASSERT_THAT(write(parts[0], {{first}}), Succeeds());
    ASSERT_THAT(write(parts[1], {{second}}), Succeeds());
  }
  EXPECT_THAT(MergeBundles(parts, prefix_), FailsWith(kInvalidArgument, "overlap"));
  const auto reader = ValueOf(CheckpointReader::Open(prefix_ + "-?"));
  EXPECT_THAT(reader->Read("v"), FailsWith(kInvalidArgument, "overlap"));
  EXPECT_THAT(reader->Read("v", Slice("4 0,1")), Succeeds());
}

TEST(TensorSlice, FindsEveryOverlap) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<TensorSlice> slices;
    int uses[6][6] = {};
    bool overlaps = false;
    for (int i = 0; i < 4; ++i) {
      const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
      const Shape starts{below(5), below(5)};
      const Shape lengths{below(3), 1 + below(2)};
      slices.push_back(ValueOf(TensorSlice::Create({6, 6}, starts, lengths)));
      for (int64_t at = 0; at < lengths.num_elements(); ++at)
        overlaps |= uses[starts[0] + at / lengths[1]][starts[1] + at % lengths[1]]++ > 0;
    }
    ASSERT_EQ(CheckApart(slices).ok(), !overlaps) << StrJoin(slices, "; ");
  }
}

// Release 1.1.0 wrote these files: a bundle that was merged from two, and a V1 checkpoint.
TEST(EarlierRelease, ItsCheckpointsOpenWhole) {
  for (const char* name : {"bundle", "slices"}) {
    const auto reader =
        ValueOf(CheckpointReader::Open(JoinPath("core/formats/testdata/release_1.1.0", name)));
    EXPECT_THAT(reader->contents(), SizeIs(3));
    const Tensor weights = ValueOf(reader->Read("weights"));
    EXPECT_EQ(weights.shape(), Shape({2, 3}));
    EXPECT_THAT(weights.flat<float>(), ElementsAre(0.5, 1.5, 2.5, -3, 4, 5));
    EXPECT_TRUE(SameContents(ValueOf(reader->Read("words")),
                             Tensor::Vector<TString>({TString("café"), TString("")})));
    EXPECT_EQ(ValueOf(reader->Read("step")).scalar<int64_t>(), int64_t{1} << 40);
  }
}

}  // namespace
}  // namespace runnel
