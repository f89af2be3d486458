// Changes bytes, and protocol buffers of any type.
#pragma once

#include <string>

#include "fuzz/random.h"

namespace runnel::fuzz {

void MutateBytes(std::string& bytes, Random& random);

// Changes, drops or repeats one field at any depth, and corrects the lengths around it.
void MutateMessage(std::string& message, Random& random);

}  // namespace runnel::fuzz
