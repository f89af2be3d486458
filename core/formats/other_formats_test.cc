// Tests of what is said about files and folders that are not models.
#include "core/formats/other_formats.h"

#include "core/formats/meta_graph.h"
#include "core/formats/testing.h"

namespace runnel {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Optional;

class OtherFormats : public ::testing::Test {
 protected:
  std::string Write(std::string_view name, std::string_view contents) const {
    std::string path = JoinPath(directory_, name);
    EXPECT_TRUE(CreateDirectoriesFor(path).ok() && WriteFile(path, contents).ok());
    return path;
  }

  const std::string directory_ = NewDirectory();
};

TEST_F(OtherFormats, FilesAreKnownByTheirStartsAndNames) {
  const std::string cases[][3] = {{"M.KERAS", "PK\3\4", "export("},
                                  {"m.zip", "PK\3\4", "unpack"},
                                  {"m.pb", "\x89HDF\r\n\x1a\n", "export("},
                                  {"m.weights.h5", "\x89HDF\r\n\x1a\n", "weights"},
                                  {"m.bin", "....TFL3", "Lite"},
                                  {"m.tar.gz", "\x1f\x8b\x08", "unpack"},
                                  {"m.tar", std::string(257, 'x') + "ustar", "unpack"},
                                  {"m.ckpt.meta", "", "checkpoint"}};
  for (const auto& [name, start, word] : cases) {
    EXPECT_THAT(ReadMetaGraphBytes(Write(name, start), {}), FailsWith(StatusCode::kNotFound, word));
  }
  EXPECT_EQ(ExplainOtherFormat(Write("m.keras", "P")), std::nullopt);
  EXPECT_EQ(ExplainOtherFormat(directory_ + "/absent.onnx"), std::nullopt);
}

TEST_F(OtherFormats, AFolderPointsToTheModelInIt) {
  EXPECT_EQ(ExplainOtherFormat(directory_), std::nullopt);
  Write("tf_model.h5", "\x89HDF\r\n\x1a\n");
  EXPECT_THAT(ExplainOtherFormat(directory_), Optional(HasSubstr("'tf_model.h5'")));
  Write("export/saved_model.pbtxt", "");
  EXPECT_THAT(ExplainOtherFormat(directory_), Optional(EndsWith("/export'")));
  for (const char* name : {"0009/saved_model.pb", "10/saved_model.pb", "11/unfinished"})
    Write(name, "");
  EXPECT_THAT(ExplainOtherFormat(directory_), Optional(EndsWith("/10'")));
}

}  // namespace
}  // namespace runnel
