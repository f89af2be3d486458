// Keeps what an input can do small and harmless.
#pragma once

namespace runnel::fuzz {

// While one lives, the working directory is an empty scratch folder, the library can reach no file
// outside it, and large allocations fail. The linker's --wrap enforces this, not the library.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

 private:
  int outer_directory_;
};

// Until the end of the Sandbox, makes every checksum zero, so that a changed file is still read.
void NeutralizeChecksums();

}  // namespace runnel::fuzz
