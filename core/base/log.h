// The library's log. Errors belong in a status; this is for what a user asked to be told, and for
// what has no caller to tell. Thread-safe.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/text.h"

namespace runnel {

// The numbers are those of TF_LogLevel and of TF_CPP_MIN_LOG_LEVEL. No level ends the process.
enum class LogLevel : uint8_t { kInfo, kWarning, kError, kFatal };

// Whether TF_CPP_MIN_LOG_LEVEL lets this level through.
bool IsLogged(LogLevel level);

// Gives one line, without its newline, to the callback, or else writes it to standard error.
void LogLine(LogLevel level, const std::string& line);

// Log(LogLevel::kInfo, node, " runs on ", device).
template <typename... Parts>
void Log(LogLevel level, const Parts&... parts) {
  if (IsLogged(level)) LogLine(level, StrCat(parts...));
}

// Null restores standard error. No lock is held during a call, so one that has begun on another
// thread may outlast the change.
using LogCallback = void (*)(int level, const char* line, void* argument);
void SetLogCallback(LogCallback callback, void* argument);

// Listeners hear what plug-ins log and what models print, for the life of the process.
void AddListener(void (*callback)(const char* text));
// False if there is none.
bool TellListeners(const char* text);

}  // namespace runnel
