#include "tools/runnel/options.h"

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <variant>

#include "tools/runnel/commands.h"
#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

constexpr Command kCommands[] = {
    {"show", "List a model's tags, signatures, inputs, outputs and variables", "my_model", Show},
    {"check", "Say whether a model will run here, and which ops it lacks where", "my_model", Check},
    {"run", "Run a model on inputs from NumPy's files or JSON",
     "my_model -i image=cat.npy -i 'sizes=[[224, 224]]' --output-dir results", Run},
    {"compare", "Compare a model's outputs and speed with those of another libtensorflow",
     "my_model --against /usr/local/lib/libtensorflow.so.2 -i image=cat.npy", Compare},
    {"profile", "Measure a model's latency, and the time of each op",
     "my_model --shape tokens=1,128 --trace trace.json", Profile},
    {"graph", "Print a model's graph, or the program that it compiles to",
     "my_model --compiled --format dot | dot -Tsvg > program.svg", Graph},
};

using Field =
    std::variant<bool Options::*, int Options::*, double Options::*, std::string Options::*,
                 std::optional<std::string> Options::*, std::vector<std::string> Options::*>;

struct Flag {
  const char* name;
  char letter;           // Or 0.
  const char* argument;  // Or null.
  const char* commands;  // That take it. Empty for all.
  Field field;
  const char* help;
};

constexpr const char* kLoading = "check run compare profile graph";

constexpr Flag kFlags[] = {
    {"input", 'i', "KEY=VALUE", "run compare profile", &Options::inputs,
     "an input: FILE.npy, .npz or .json, JSON such as [[1, 2]], or @FILE for\n"
     "a file's bytes as one string; KEY= is optional for a sole input"},
    {"inputs", 0, "FILE", "run compare profile", &Options::inputs_file,
     "all inputs: a .npz file, a JSON object by key, or the body of a\n"
     "request to TensorFlow Serving; - is standard input"},
    {"shape", 0, "KEY=N,N,...", "compare profile", &Options::shapes,
     "the shape of an input that is not given, and so is made up"},
    {"any-shape", 0, nullptr, "run compare profile", &Options::any_shape,
     "take inputs whose shapes are not the declared ones"},
    {"output", 'o', "KEY", kLoading, &Options::outputs,
     "only this output, or any tensor of the graph; may be repeated"},
    {"output-dir", 0, "FOLDER", "run", &Options::output_directory,
     "save each output as FOLDER/KEY.npy instead of printing it"},
    {"runs", 'n', "N", "compare profile", &Options::runs,
     "how many runs to time (default: for 2 seconds)"},
    {"against", 0, "LIBRARY", "compare", &Options::against,
     "the other libtensorflow.so; without one, --precision is compared with float32"},
    {"tolerance", 0, "FRACTION", "compare", &Options::tolerance,
     "the error to accept, of an output's largest magnitude (default: 0.001)"},
    {"top", 0, "N", "profile", &Options::top, "rows in each table (default: 15; 0 for all)"},
    {"trace", 0, "FILE", "profile", &Options::trace_file,
     "save one run as a Chrome trace, for ui.perfetto.dev"},
    {"format", 'f', "FORMAT", "graph", &Options::format, "text (default), dot or mlir"},
    {"compiled", 0, nullptr, "graph", &Options::compiled,
     "a signature's program, after inlining and fusion"},
    {"signature", 's', "KEY", "", &Options::signature,
     "which signature (default: serving_default; for show and check, all)"},
    {"tags", 't', "TAG,...", "", &Options::tags,
     "which MetaGraph (default: serve, or the only one)"},
    {"init", 0, "NODE", kLoading, &Options::init_nodes,
     "run this node first, such as a frozen graph's init_all_tables"},
    {"threads", 0, "N", "run compare profile", &Options::threads,
     "threads to use (default: one a CPU)"},
    {"precision", 0, "TYPE", "run compare profile", &Options::precision,
     "float32 (default), or bfloat16 or int8 where they are faster"},
    {"gpu-memory", 0, "FRACTION", "run profile", &Options::gpu_memory,
     "the share of a GPU's memory to use at most"},
    {"allow-files", 0, "FOLDER", kLoading, &Options::allowed_folders,
     "let the model read and write in this folder; may be repeated"},
    {"confine", 0, nullptr, "check run profile graph", &Options::confine,
     "deny the model all files outside a SavedModel's folder,\n"
     "even those that its inputs name"},
    {"plugin", 0, "LIBRARY", "", &Options::plugins, "load a plug-in of any kind first"},
    {"json", 0, nullptr, "", &Options::json, "print JSON"},
    {"help", 'h', nullptr, "", &Options::help, "print this help"},
};

bool Takes(const Command& command, const Flag& flag) {
  const std::string_view commands = flag.commands;
  return commands.empty() || commands.find(command.name) != std::string_view::npos;
}

// What getopt_long returns for it.
int CodeOf(const Flag& flag) {
  return flag.letter != 0 ? flag.letter : 256 + static_cast<int>(&flag - kFlags);
}

template <typename T>
void Assign(T& field, const Flag& flag, const char* argument) {
  if constexpr (std::is_same_v<T, bool>) {
    field = true;
  } else if constexpr (std::is_arithmetic_v<T>) {
    const std::string_view text = argument;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), field);
    if (error != std::errc() || end != text.end() || !(field >= 0)) {
      throw UsageError("--", flag.name, " takes a ", std::is_integral_v<T> ? "whole " : "",
                       "number from 0 up, not '", text, "'");
    }
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    field.emplace_back(argument);
  } else {
    field = argument;
  }
}

// `argv` starts with the command. Returns the arguments that are not options.
std::vector<std::string> ParseFlags(int argc, char** argv, Options& options) {
  std::string letters = "-:";
  std::vector<option> names;
  for (const Flag& flag : kFlags) {
    const bool has_argument = flag.argument != nullptr;
    names.push_back(
        {flag.name, has_argument ? required_argument : no_argument, nullptr, CodeOf(flag)});
    if (flag.letter != 0) letters.append(1, flag.letter).append(has_argument ? ":" : "");
  }
  names.push_back({});

  std::vector<std::string> operands;
  for (;;) {
    const char* word = argv[optind];
    const int code = getopt_long(argc, argv, letters.c_str(), names.data(), nullptr);
    if (code == -1) break;
    if (code == 1) {
      operands.emplace_back(optarg);
      continue;
    }
    if (code == ':') throw UsageError(word, " needs a value");
    const Flag* flag = std::ranges::find(kFlags, code, CodeOf);
    if (flag == std::end(kFlags) || !Takes(*options.command, *flag))
      throw UsageError(options.command->name, " has no option ", word);
    std::visit([&](auto field) { Assign(options.*field, *flag, optarg); }, flag->field);
  }
  operands.insert(operands.end(), argv + optind, argv + argc);
  return operands;
}

const Command& FindCommand(std::string_view name) {
  const Command* found = std::ranges::find(kCommands, name, &Command::name);
  if (found == std::end(kCommands))
    throw UsageError("'", name, "' is not show, check, run, compare, profile or graph");
  return *found;
}

// Two columns. The second may have several lines.
std::string HelpRow(std::string left, std::string_view right, size_t width) {
  left.resize(width, ' ');
  for (const char letter : right) left.append(1, letter).append(letter == '\n' ? width : 0, ' ');
  return left + "\n";
}

}  // namespace

Options ParseOptions(int argc, char** argv) {
  if (argc < 2) throw UsageError("give a command: show, check, run, compare, profile or graph");
  const std::string_view first = argv[1];
  if (first == "--version") return {.version = true};
  if (first == "--help" || first == "-h" || first == "help")
    return {.command = argc > 2 ? &FindCommand(argv[2]) : nullptr, .help = true};

  Options options{.command = &FindCommand(first)};
  const std::vector<std::string> operands = ParseFlags(argc - 1, argv + 1, options);
  if (options.help) return options;
  if (operands.empty()) throw UsageError("give a SavedModel's folder or a frozen graph's file");
  if (operands.size() > 1)
    throw UsageError("the model is '", operands[0], "', so what is '", operands[1], "'?");
  options.model = operands[0];
  return options;
}

std::string HelpText(const Command* command) {
  if (command == nullptr) {
    std::string text = "usage: runnel COMMAND MODEL [OPTIONS]\n\n";
    for (const Command& each : kCommands)
      text += HelpRow(Concat("  ", each.name), each.summary, 12);
    return text +
           "\nMODEL is a SavedModel's folder, a folder of numbered versions of one,\n"
           "or a frozen graph (.pb or .pbtxt).\n"
           "`runnel COMMAND --help` lists the options, and `runnel --version` gives the release.\n"
           "The exit code is 0 for success, 1 for failure and 2 for a wrong command line.\n";
  }
  std::string text =
      Concat("usage: runnel ", command->name, " MODEL [OPTIONS]\n\n", command->summary, ".\n\n");
  for (const Flag& flag : kFlags) {
    if (!Takes(*command, flag)) continue;
    const std::string letter = flag.letter != 0 ? std::string{'-', flag.letter, ','} : "   ";
    text += HelpRow(Concat("  ", letter, " --", flag.name, " ", flag.argument ? flag.argument : ""),
                    flag.help, 29);
  }
  return Concat(text, "\nexample: runnel ", command->name, " ", command->example, "\n");
}

}  // namespace runnel::command
