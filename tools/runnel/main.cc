// The runnel command: looks at, runs and profiles models.
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "tools/runnel/model.h"
#include "tools/runnel/options.h"
#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

int Dispatch(const Options& options) {
  if (options.version) {
    PrintLine(Concat("runnel ", RN_Version(), " (for TensorFlow ", TF_Version(), ")"));
    return 0;
  }
  if (options.help) {
    Print(HelpText(options.command));
    return 0;
  }
  for (const std::string& plugin : options.plugins) LoadPlugin(plugin);
  return options.command->run(options);
}

void Complain(std::string_view message) {
  std::fprintf(stderr, "runnel: %s\n", Printable(message).c_str());
}

int Main(int argc, char** argv) {
  try {
    const int exit_code = Dispatch(ParseOptions(argc, argv));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw Failure("cannot write the output: ", std::strerror(errno));
    return exit_code;
  } catch (const UsageError& error) {
    Complain(error.what());
    std::fputs("Try `runnel --help`.\n", stderr);
    return 2;
  } catch (const std::bad_alloc&) {
    Complain("out of memory");
  } catch (const std::exception& error) {
    Complain(error.what());
  }
  return 1;
}

}  // namespace
}  // namespace runnel::command

int main(int argc, char** argv) { return runnel::command::Main(argc, argv); }
