// runnel graph: prints a model's graph, or a signature's compiled program.
#include "tools/runnel/commands.h"
#include "tools/runnel/json.h"
#include "tools/runnel/request.h"

namespace runnel::command {
namespace {

RN_Format FormatOf(const Options& options) {
  if (options.format == "text") return RN_FORMAT_TEXT;
  if (options.format == "dot") return RN_FORMAT_DOT;
  if (options.format != "mlir")
    throw UsageError("--format takes text, dot or mlir, not '", options.format, "'");
  if (options.compiled) throw UsageError("a compiled program has no MLIR form; try text or dot");
  return RN_FORMAT_MLIR;
}

Buffer List(const Options& options) {
  const RN_Format format = FormatOf(options);
  if (options.compiled) {
    const Model model = LoadModel(options);
    return Request(model.get(), TextOrNull(options.signature), options.outputs).ListProgram(format);
  }
  if (options.signature || !options.outputs.empty())
    throw UsageError("the graph is always whole; --signature and --output go with --compiled");
  return Buffer(Call(RN_ListGraph, ReadModel(options).get(), format));
}

}  // namespace

int Graph(const Options& options) {
  const Buffer listing = List(options);
  const std::string_view text(static_cast<const char*>(listing->data), listing->length);
  if (options.json) {
    PrintLine(JsonObject({{"format", JsonString(options.format)}, {"listing", JsonString(text)}}));
  } else {
    Print(text);
  }
  return 0;
}

}  // namespace runnel::command
