// Finds a failure that every run of a program will meet.
#pragma once

#include "core/compiler/ir.h"
#include "core/compiler/stable_variables.h"

namespace runnel::ir {

// The error of the first node that always runs and either fails its shape rule or reads a variable
// that has no value now and gets none from the program. OK if there is none.
Status ForeseenError(Module& module, const StableVariables& variables);

}  // namespace runnel::ir
