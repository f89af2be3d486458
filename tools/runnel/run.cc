// runnel run: runs a model once, and prints or saves its outputs.
#include <sys/stat.h>

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "tools/runnel/commands.h"
#include "tools/runnel/files.h"
#include "tools/runnel/inputs.h"
#include "tools/runnel/json.h"
#include "tools/runnel/json_array.h"
#include "tools/runnel/npy.h"

namespace runnel::command {
namespace {

constexpr int64_t kElementsShown = 100;

void RequireAllInputs(const Request& request) {
  std::vector<std::string> missing;
  for (const Endpoint& input : request.MissingInputs())
    missing.push_back(Concat("'", input.key, "', which should be ", input.Declared()));
  if (missing.empty()) return;
  throw Failure(missing.size() == 1 ? "an input is" : "inputs are",
                " missing: ", Join(missing, "; "), ". Give each with --input KEY=VALUE");
}

// Distinct keys give distinct names, none of which leaves the folder.
std::string FileNameOf(std::string_view key) {
  std::string name;
  for (const char letter : key) {
    if (letter == '/' || letter == '%' || std::iscntrl(static_cast<uint8_t>(letter)) != 0) {
      char escape[4];
      std::snprintf(escape, sizeof escape, "%%%02X", static_cast<uint8_t>(letter));
      name += escape;
    } else {
      name += letter;
    }
  }
  return name + ".npy";
}

// With its parents.
void MakeFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    if (mkdir(path.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST)
      throw Failure("cannot make the folder '", path, "': ", std::strerror(errno));
  }
}

// Returns the file's path.
std::string Save(const Array& result, const std::string& folder, const std::string& key) {
  std::string path = Concat(folder, folder.ends_with('/') ? "" : "/", FileNameOf(key));
  try {
    const NpyFile file = ArrayAsNpy(result);
    WriteFile(path, file.start, file.rest);
  } catch (const Failure& failure) {
    throw Failure("output '", key, "': ", failure.what());
  }
  return path;
}

void PrintAsText(const Array& result, const std::string& key) {
  PrintLine(Concat(Printable(key), ": ", Describe(result.type().dtype, result.dims())));
  PrintLine(ArrayAsJson(result, "\n ", kElementsShown));
  if (result.size() > kElementsShown) PrintLine("(--json or --output-dir gives all of it)");
}

}  // namespace

int Run(const Options& options) {
  const Model model = LoadModel(options);
  const Request request = RequestWithGivenInputs(model.get(), options);
  request.RequirePlainOutputs();
  RequireAllInputs(request);
  if (options.output_directory) MakeFolder(*options.output_directory);
  const std::vector<Array> results = request.Run();

  JsonMembers json;
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& key = request.outputs()[i].key;
    if (options.output_directory) {
      json.emplace_back(key, JsonString(Save(results[i], *options.output_directory, key)));
    } else if (options.json) {
      json.emplace_back(key, ArrayAsJson(results[i]));
    } else {
      PrintAsText(results[i], key);
    }
  }
  if (options.json) PrintLine(JsonObject(json));
  return 0;
}

}  // namespace runnel::command
