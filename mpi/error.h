// The failure of a collective, as it travels to the kernel's status.
#pragma once

#include <string>
#include <utility>

#include "tensorflow/c/tf_status.h"

namespace runnel::mpi {

// Returned, and thrown where every caller would only pass it on.
struct Error {
  explicit operator bool() const { return code != TF_OK; }

  TF_Code code = TF_OK;
  std::string message;
};

// A TF_Status for the calls of one function.
class Status {
 public:
  Status() : status_(TF_NewStatus()) {}
  ~Status() { TF_DeleteStatus(status_); }
  Status(const Status&) = delete;
  Status& operator=(const Status&) = delete;

  operator TF_Status*() const { return status_; }  // NOLINT(google-explicit-constructor)
  Error error() const { return {TF_GetCode(status_), TF_Message(status_)}; }
  void ThrowIfError() const {
    if (TF_GetCode(status_) != TF_OK) throw error();
  }

 private:
  TF_Status* status_;
};

}  // namespace runnel::mpi
