// The log that plug-ins and bindings write to.
#include "tensorflow/c/logging.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "c/boundary.h"
#include "core/base/log.h"
#include "tensorflow/c/c_api.h"

namespace runnel::c {
namespace {

long LevelFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::strtol(value, nullptr, 10) : 0;
}

bool IsVerboseEnough(int level) { return level <= LevelFromEnvironment("TF_CPP_MAX_VLOG_LEVEL"); }

void Log(int level, const char* format, va_list arguments) {
  if (format == nullptr || level < TF_INFO || level > TF_FATAL) return;
  if (!IsLogged(static_cast<LogLevel>(level))) return;
  char* message = nullptr;
  if (vasprintf(&message, format, arguments) < 0) return;
  Guard(nullptr, [&] { LogLine(static_cast<LogLevel>(level), message); });
  TellListeners(message);
  std::free(message);
}

}  // namespace

extern "C" {

void TF_Log(TF_LogLevel level, const char* fmt, ...) {
  va_list arguments;
  va_start(arguments, fmt);
  Log(level, fmt, arguments);
  va_end(arguments);
}

void TF_VLog(int level, const char* fmt, ...) {
  va_list arguments;
  va_start(arguments, fmt);
  if (IsVerboseEnough(level)) Log(TF_INFO, fmt, arguments);
  va_end(arguments);
}

void TF_DVLog([[maybe_unused]] int level, [[maybe_unused]] const char* fmt, ...) {
#ifndef NDEBUG
  va_list arguments;
  va_start(arguments, fmt);
  if (IsVerboseEnough(level)) Log(TF_INFO, fmt, arguments);
  va_end(arguments);
#endif
}

void TF_RegisterLogListener(void (*listener)(const char*)) {
  if (listener != nullptr) Guard(nullptr, [&] { AddListener(listener); });
}

}  // extern "C"
}  // namespace runnel::c
