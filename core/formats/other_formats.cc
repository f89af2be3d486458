#include "core/formats/other_formats.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "core/base/file_system.h"

namespace runnel {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

constexpr const char* kKeras =
    "it is a Keras model, which only Keras can read: export a SavedModel in Python, with "
    "keras.models.load_model(FILE).export(FOLDER)";
constexpr const char* kWeights =
    "it holds weights for a model in Python: load them into that model, and export a SavedModel";
constexpr const char* kLite =
    "it is a TensorFlow Lite model, which needs LiteRT: use the SavedModel that it was converted "
    "from";
constexpr const char* kArchive =
    "it is an archive or a compressed file: unpack it, and give the model within";
constexpr const char* kCheckpoint =
    "it is a checkpoint or a part of one, with variables but no model to run: export a SavedModel "
    "from the program that wrote it";
constexpr const char* kOnnx =
    "it is an ONNX model: convert it to a SavedModel, or use ONNX Runtime";
constexpr const char* kPyTorch = "it is a file of PyTorch: convert its model to a SavedModel";

// A file is of this kind if its name has the ending and it holds the bytes at the offset.
struct FileKind {
  std::string_view ending;
  size_t offset;
  std::string_view bytes;
  const char* explanation;
};

constexpr std::string_view kZip = "PK\3\4";
constexpr std::string_view kHdf5 = "\x89HDF\r\n\x1a\n";
constexpr size_t kBytesExamined = 512;

// The first that fits counts.
constexpr FileKind kFileKinds[] = {
    {".keras", 0, kZip, kKeras},
    {"", 30, "metadata.json", kKeras},  // The first name in the zip file that Keras writes.
    {".pt", 0, kZip, kPyTorch},
    {".pth", 0, kZip, kPyTorch},
    {".weights.h5", 0, kHdf5, kWeights},
    {"", 0, kHdf5, kKeras},
    {"", 4, "TFL3", kLite},
    {"", 0, kZip, kArchive},
    {"", 0, "\x1f\x8b", kArchive},
    {"", 0, "BZh", kArchive},
    {"", 0, "\xfd\x37zXZ\0"sv, kArchive},
    {"", 0, "\x28\xb5\x2f\xfd", kArchive},
    {"", 0, "7z\xbc\xaf", kArchive},
    {"", 257, "ustar", kArchive},
    {".onnx", 0, "", kOnnx},
    {".safetensors", 0, "", kWeights},
    {".index", 0, "", kCheckpoint},
    {".meta", 0, "", kCheckpoint},
    {".data-00000-of-00001", 0, "", kCheckpoint},
};

std::optional<std::string> ExplainFile(const std::string& path) {
  const auto file = ReadableFile::Open(path);
  if (!file.ok()) return std::nullopt;
  std::string start(std::min<uint64_t>((*file)->size(), kBytesExamined), '\0');
  if (!(*file)->Read(0, start.size(), start.data()).ok()) return std::nullopt;
  for (const FileKind& kind : kFileKinds) {
    if (absl::EndsWithIgnoreCase(path, kind.ending) && kind.offset <= start.size() &&
        std::string_view(start).substr(kind.offset).starts_with(kind.bytes)) {
      return kind.explanation;
    }
  }
  return std::nullopt;
}

bool IsNumber(std::string_view name) {
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

// Orders numbers by value, and after other names.
auto RankOf(std::string_view name) {
  const bool is_number = IsNumber(name);
  if (is_number) name.remove_prefix(std::min(name.find_first_not_of('0'), name.size()));
  return std::tuple(is_number, is_number ? name.size() : 0, name);
}

std::optional<std::string> ExplainFolder(const std::string& path) {
  const StatusOr<FileSystem*> files = FileSystemFor(path, FileUse::kRead);
  if (!files.ok()) return std::nullopt;
  std::vector<std::string> names = (*files)->Children(path).value_or(std::vector<std::string>());
  std::ranges::sort(names, std::ranges::greater(), RankOf);
  for (const std::string& name : names) {
    const std::string child = JoinPath(path, name);
    if (!PathExists(child + "/saved_model.pb") && !PathExists(child + "/saved_model.pbtxt"))
      continue;
    return IsNumber(name)
               ? StrCat("it holds numbered versions: give one, such as the latest, '", child, "'")
               : StrCat("it holds a SavedModel in a folder of its own: give '", child, "'");
  }
  for (const std::string& name : names) {
    if (name == "saved_model.cpb") return "it is a SavedModel in chunks, which cannot be read";
    if (name.ends_with(".pb"))
      return StrCat("if '", name, "' in it is a frozen graph, give that file");
  }
  constexpr size_t kFilesExamined = 32;
  names.resize(std::min(names.size(), kFilesExamined));
  for (const std::string& name : names) {
    if (const std::optional<std::string> explanation = ExplainFile(JoinPath(path, name)))
      return StrCat("as for '", name, "' in it, ", *explanation);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> ExplainOtherFormat(const std::string& path) {
  return IsDirectory(path) ? ExplainFolder(path) : ExplainFile(path);
}

}  // namespace runnel
