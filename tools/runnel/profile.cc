// runnel profile: times plain runs for the latency, and then traced ones for the ops.
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "tools/runnel/commands.h"
#include "tools/runnel/files.h"
#include "tools/runnel/inputs.h"
#include "tools/runnel/json.h"
#include "tools/runnel/step_times.h"
#include "tools/runnel/timing.h"

namespace runnel::command {
namespace {

constexpr int kMaxTracedRuns = 100;
constexpr size_t kMaxNodeWidth = 60;
constexpr size_t kMaxFusedOpsShown = 6;

constexpr std::pair<const char*, int> kPercentiles[] = {
    {"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}};

// One line on standard error, if that is a terminal, which is gone at the end.
class Progress {
 public:
  ~Progress() { Show(""); }

  void Show(const std::string& text) const {
    if (is_terminal_) std::fprintf(stderr, "\r%s\033[K", text.c_str());
  }

  void Update(const char* stage, double fraction) {
    if (!is_terminal_ || Now() < next_update_) return;
    next_update_ = Now() + 100;
    Show(Concat(stage, " ", Decimal(100 * std::min(fraction, 1.0), 0), "%"));
  }

 private:
  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  double next_update_ = 0;
};

struct Measurements {
  double Percentile(int percent) const {
    const size_t rank = (runs.size() * percent + 99) / 100;
    return runs[std::max<size_t>(rank, 1) - 1];
  }

  std::vector<std::pair<std::string, std::string>> inputs;  // Keys, and types with shapes.
  double load = 0;
  double first_run = 0;
  std::vector<double> runs;  // Sorted.
  StepTimes steps;
};

Measurements Measure(const Options& options) {
  Measurements result;
  Progress progress;
  progress.Show("Loading");
  Model model;
  result.load = TimeOf([&] { model = LoadModel(options); });
  Request request = RequestWithGivenInputs(model.get(), options);
  const size_t num_given = request.inputs().size();
  FeedMadeUpInputs(options, request);
  for (size_t i = 0; i < request.inputs().size(); ++i) {
    const Endpoint& input = request.inputs()[i];
    result.inputs.emplace_back(input.key, Describe(input.dtype, request.values()[i].dims()));
  }

  progress.Show("Compiling");
  try {
    result.first_run = TimeOf([&] { request.Run(); });
  } catch (const Failure& failure) {
    if (num_given == request.inputs().size()) throw;
    throw Failure(failure.what(), " (some inputs were made up; --shape or --input may help)");
  }
  result.runs = TimeRuns([&] { request.Run(); }, options.runs,
                         [&](double done) { progress.Update("Timing", done); });

  const int num_traced = std::clamp(static_cast<int>(result.runs.size()) / 4, 1, kMaxTracedRuns);
  for (int i = 1; i <= num_traced; ++i) {
    progress.Update("Tracing", static_cast<double>(i) / num_traced);
    const auto trace = request.Trace();
    result.steps.Add(trace.get());
    if (options.trace_file && i == num_traced)
      WriteFile(*options.trace_file, ChromeTrace(trace.get()));
  }
  return result;
}

std::string StringsAsJson(const std::vector<std::string>& strings) {
  std::vector<std::string> items;
  items.reserve(strings.size());
  for (const std::string& text : strings) items.push_back(JsonString(text));
  return JsonArray(items);
}

std::string TimesAsJson(const std::vector<StepTime>& times, bool has_nodes) {
  std::vector<std::string> items;
  for (const StepTime& time : times) {
    JsonMembers members = {{"op", JsonString(time.op)},
                           {"device", JsonString(time.device)},
                           {"ms", Decimal(time.milliseconds, 6)},
                           {"calls", Decimal(time.calls, 2)}};
    if (!time.precision.empty()) members.emplace_back("precision", JsonString(time.precision));
    if (has_nodes) {
      members.emplace_back("node", JsonString(time.node));
      members.emplace_back("fused_ops", StringsAsJson(time.fused_ops));
      members.emplace_back("fused_nodes", StringsAsJson(time.fused_nodes));
    }
    items.push_back(JsonObject(members));
  }
  return JsonArray(items);
}

void PrintAsJson(const Measurements& result) {
  JsonMembers inputs;
  for (const auto& [key, description] : result.inputs)
    inputs.emplace_back(key, JsonString(description));
  JsonMembers latency;
  for (const auto& [name, percent] : kPercentiles)
    latency.emplace_back(name, Decimal(result.Percentile(percent), 6));
  PrintLine(JsonObject({{"inputs", JsonObject(inputs)},
                        {"load_ms", Decimal(result.load, 3)},
                        {"first_run_ms", Decimal(result.first_run, 3)},
                        {"runs", Concat(result.runs.size())},
                        {"latency_ms", JsonObject(latency)},
                        {"ops", TimesAsJson(result.steps.ByOp(), /*has_nodes=*/false)},
                        {"steps", TimesAsJson(result.steps.ByNode(), /*has_nodes=*/true)}}));
}

// The end of a node's path says the most.
std::string ShortNode(const std::string& node) {
  return node.size() <= kMaxNodeWidth ? node : "..." + node.substr(node.size() + 3 - kMaxNodeWidth);
}

// "CPU:0".
std::string ShortDevice(const std::string& device) {
  constexpr std::string_view kPrefix = "device:";
  const size_t start = device.rfind(kPrefix);
  return start == std::string::npos ? device : device.substr(start + kPrefix.size());
}

std::string ShortFusion(std::vector<std::string> ops) {
  if (ops.size() > kMaxFusedOpsShown + 1) {
    const size_t others = ops.size() - kMaxFusedOpsShown;
    ops.resize(kMaxFusedOpsShown);
    ops.push_back(Concat("and ", others, " more"));
  }
  return Join(ops, " ");
}

std::string OpAndPrecision(const StepTime& time) {
  return time.precision.empty() ? time.op : Concat(time.op, " (", time.precision, ")");
}

void PrintTimes(const std::vector<StepTime>& times, bool has_nodes, size_t top) {
  double total = 0;
  for (const StepTime& time : times) total += time.milliseconds;
  const size_t shown = top == 0 ? times.size() : std::min(top, times.size());
  PrintLine(Concat("\n", Counted(times.size(), has_nodes ? "step" : "op"),
                   shown < times.size() ? Concat(", the slowest ", shown) : ""));
  Table rows = {{"time", "share", "calls", "device", "op"}};
  if (has_nodes) rows[0].insert(rows[0].end(), {"node", "fused from"});
  for (const StepTime& time : std::span(times).first(shown)) {
    rows.push_back({Duration(time.milliseconds),
                    Decimal(total > 0 ? 100 * time.milliseconds / total : 0, 1) + "%",
                    Decimal(time.calls, 0), ShortDevice(time.device), OpAndPrecision(time),
                    ShortNode(time.node), ShortFusion(time.fused_ops)});
  }
  PrintTable(rows, /*numeric_columns=*/3);
}

void PrintAsText(const Measurements& result, size_t top) {
  for (const auto& [key, description] : result.inputs)
    PrintLine(Concat("Input ", Printable(key), ": ", description));
  PrintLine(Concat("Loading took ", Duration(result.load), ", and the first run, which compiles, ",
                   Duration(result.first_run)));
  PrintLine(Concat("\nLatency of ", Counted(result.runs.size(), "run")));
  Table latency(2);
  for (const auto& [name, percent] : kPercentiles) {
    latency[0].emplace_back(name);
    latency[1].push_back(Duration(result.Percentile(percent)));
  }
  PrintTable(latency, std::size(kPercentiles));
  PrintTimes(result.steps.ByOp(), /*has_nodes=*/false, top);
  PrintTimes(result.steps.ByNode(), /*has_nodes=*/true, top);
}

}  // namespace

int Profile(const Options& options) {
  const Measurements result = Measure(options);
  options.json ? PrintAsJson(result) : PrintAsText(result, options.top);
  return 0;
}

}  // namespace runnel::command
