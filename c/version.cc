// The TensorFlow release whose ABI this library has.
#include "tensorflow/c/c_api.h"

const char* TF_Version() { return "2.19.1"; }
