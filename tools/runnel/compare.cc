// runnel compare: how far a model's outputs are from those of another library, and both speeds.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "tools/runnel/commands.h"
#include "tools/runnel/inputs.h"
#include "tools/runnel/json.h"
#include "tools/runnel/other_library.h"
#include "tools/runnel/timing.h"

namespace runnel::command {
namespace {

struct Difference {
  std::string key;
  std::string ours;  // The type and shape of each.
  std::string theirs;
  // Between finite floating-point numbers. The second is the first over the largest magnitude of
  // the other's, or of ours if all of those are zero.
  double error = 0;
  double relative_error = 0;
  // Elements that have to be equal, and are not: integers, strings, and those that are not finite.
  int64_t unequal = 0;
  bool agrees = false;
};

bool AreEqual(long double a, long double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

Difference DifferenceOf(const Array& ours, const Array& theirs, double tolerance) {
  Difference difference = {.ours = Describe(ours.type().dtype, ours.dims()),
                           .theirs = Describe(theirs.type().dtype, theirs.dims())};
  if (difference.ours != difference.theirs) return difference;
  const char kind = ours.type().kind;
  double magnitude = 0;
  for (int64_t i = 0; i < ours.size(); ++i) {
    if (kind == 'S') {
      difference.unequal += ours.StringAt(i) != theirs.StringAt(i) ? 1 : 0;
      continue;
    }
    const Number a = ours.NumberAt(i);
    const Number b = theirs.NumberAt(i);
    const auto error = static_cast<double>(std::hypot(a.real - b.real, a.imaginary - b.imaginary));
    if ((kind == 'f' || kind == 'c') && std::isfinite(error)) {
      difference.error = std::max(difference.error, error);
      magnitude = std::max(magnitude, static_cast<double>(std::hypot(b.real, b.imaginary)));
    } else if (!AreEqual(a.real, b.real) || !AreEqual(a.imaginary, b.imaginary)) {
      ++difference.unequal;
    }
  }
  if (difference.error > 0)
    difference.relative_error = magnitude > 0 ? difference.error / magnitude : 1;
  difference.agrees = difference.unequal == 0 && difference.relative_error <= tolerance;
  return difference;
}

std::string Rounded(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.2g", std::min(value, 1e308));
  return text;
}

Outcome RunHere(const Request& request, const Options& options) {
  Outcome outcome = {.library = Concat("Runnel ", RN_Version()), .outputs = request.Run()};
  outcome.milliseconds = MedianTime([&] { request.Run(); }, options.runs);
  if (options.precision) outcome.library += " in " + *options.precision;
  return outcome;
}

void PrintAsJson(const std::vector<Difference>& differences, const Outcome& ours,
                 const Outcome& theirs, bool agrees) {
  JsonMembers outputs;
  for (const Difference& difference : differences) {
    outputs.emplace_back(difference.key,
                         JsonObject({{"agrees", JsonBool(difference.agrees)},
                                     {"type", JsonString(difference.ours)},
                                     {"other_type", JsonString(difference.theirs)},
                                     {"error", Rounded(difference.error)},
                                     {"relative_error", Rounded(difference.relative_error)},
                                     {"unequal", Concat(difference.unequal)}}));
  }
  PrintLine(JsonObject({{"agrees", JsonBool(agrees)},
                        {"outputs", JsonObject(outputs)},
                        {"ms", Decimal(ours.milliseconds, 6)},
                        {"other", JsonString(theirs.library)},
                        {"other_ms", Decimal(theirs.milliseconds, 6)}}));
}

void PrintAsText(const std::vector<Difference>& differences, const Outcome& ours,
                 const Outcome& theirs) {
  Table rows = {{"Output", "Type", "Error", "Relative", "Verdict"}};
  for (const Difference& difference : differences) {
    std::string verdict = difference.agrees ? "agrees" : "differs";
    if (difference.unequal > 0) verdict += " in " + Counted(difference.unequal, "element");
    if (difference.ours != difference.theirs) verdict += ": the other is " + difference.theirs;
    rows.push_back({difference.key, difference.ours, Rounded(difference.error),
                    Rounded(difference.relative_error), verdict});
  }
  PrintTable(rows);
  PrintLine();
  PrintLine("Median time of a run");
  PrintTable({{Duration(ours.milliseconds), ours.library},
              {Duration(theirs.milliseconds), theirs.library}},
             /*numeric_columns=*/1);
}

Request FullRequest(const RN_Model* model, const Options& options) {
  Request request = RequestWithGivenInputs(model, options);
  request.RequirePlainOutputs();
  FeedMadeUpInputs(options, request);
  return request;
}

}  // namespace

int Compare(const Options& options) {
  if (!options.against && !options.precision)
    throw UsageError("give the other libtensorflow.so with --against, or a --precision");
  const Model model = LoadModel(options);
  Request request = FullRequest(model.get(), options);
  const Outcome ours = RunHere(request, options);
  Outcome theirs;
  Model exact_model;
  if (options.against) {
    theirs = RunOnOtherLibrary(*options.against, model.get(), request, options);
  } else {
    Options exact = options;
    exact.precision = "float32";
    exact_model = LoadModel(exact);
    request.MoveTo(exact_model.get());
    theirs = RunHere(request, exact);
  }

  std::vector<Difference> differences;
  for (size_t i = 0; i < ours.outputs.size(); ++i) {
    differences.push_back(DifferenceOf(ours.outputs[i], theirs.outputs[i], options.tolerance));
    differences.back().key = request.outputs()[i].key;
  }
  const bool agrees = std::ranges::all_of(differences, &Difference::agrees);
  if (options.json) {
    PrintAsJson(differences, ours, theirs, agrees);
  } else {
    PrintAsText(differences, ours, theirs);
  }
  return agrees ? 0 : 1;
}

}  // namespace runnel::command
