// What Runnel adds to TensorFlow's C API. A program that calls these does not run on TensorFlow.
// The rules at the top of c_api.h hold here too.

#ifndef TENSORFLOW_C_RUNNEL_H_
#define TENSORFLOW_C_RUNNEL_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Gradients of eager computations ----

// From its making to its deletion, a tape records the ops of its context, on any thread, that
// depend on what it watches, and keeps their inputs and outputs alive. So make a new one for each
// step of training. Thread-safe.
//
// A tape also records the gradients that other tapes compute, so two give second derivatives.
typedef struct RN_Tape RN_Tape;

TF_CAPI_EXPORT extern RN_Tape* RN_NewTape(TFE_Context* ctx, TF_Status* status);
TF_CAPI_EXPORT extern void RN_DeleteTape(RN_Tape* tape);

// Call it before the ops that use `handle`: a tensor of floating-point or complex numbers, a tensor
// list, or a variable (the output of VarHandleOp).
TF_CAPI_EXPORT extern void RN_TapeWatch(RN_Tape* tape, TFE_TensorHandle* handle, TF_Status* status);

// Sets dx[i] to the gradient with respect to x[i] of the sum of all y[j] * dy[j]. The caller
// deletes it. It is NULL if no y depends on x[i]; that of a variable is dense, and like the
// variable's value. `dy`, or any of its `ny` elements, may be NULL, for ones. A tape can be asked
// any number of times.
//
// TF_FAILED_PRECONDITION if an x is neither watched nor computed from something that is.
// TF_NOT_FOUND if an op between an x and a y has no gradient rule.
//
// A function, If or While is run again to find its gradient, so ask before changing the variables
// that it reads. One that has side effects or draws random numbers is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern void RN_TapeGradients(RN_Tape* tape, TFE_TensorHandle* const* y, int ny,
                                            TFE_TensorHandle* const* x, int nx,
                                            TFE_TensorHandle* const* dy, TFE_TensorHandle** dx,
                                            TF_Status* status);

// ---- Models that are not trusted ----

// Denies the sessions made with `options` all file access outside `folder`, from their loading on:
// an op that tries gets TF_PERMISSION_DENIED. So does one that follows a symbolic link out of the
// folder, or opens a device, a pipe or a URI of another file system. Inside, graphs may read and
// write.
//
// `folder` is a directory that exists, or a URI. NULL stands for the folder of the SavedModel that
// is loaded, and for no files at all in a session that loads none. After a failure it is as if NULL
// had been given.
TF_CAPI_EXPORT extern void RN_ConfineFileAccess(TF_SessionOptions* options, const char* folder,
                                                TF_Status* status);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENSORFLOW_C_RUNNEL_H_
