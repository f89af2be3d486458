// Lets plug-ins and bindings write to the library's log. Formats are those of printf.

#ifndef TENSORFLOW_C_LOGGING_H_
#define TENSORFLOW_C_LOGGING_H_

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TF_LogLevel { TF_INFO = 0, TF_WARNING = 1, TF_ERROR = 2, TF_FATAL = 3 } TF_LogLevel;

// Writes one line to the log if `level` is at least $TF_CPP_MIN_LOG_LEVEL (default 0).
// TF_FATAL is logged like the others: it does not end the process.
TF_CAPI_EXPORT extern void TF_Log(TF_LogLevel level, const char* fmt, ...);

// Logs at TF_INFO if `level` is at most $TF_CPP_MAX_VLOG_LEVEL (default 0).
TF_CAPI_EXPORT extern void TF_VLog(int level, const char* fmt, ...);

// Like TF_VLog, in debug builds of the library only.
TF_CAPI_EXPORT extern void TF_DVLog(int level, const char* fmt, ...);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_LOGGING_H_
