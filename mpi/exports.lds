/* The entry point alone. The C++ runtime inside must not meet the host's. */
{
  global:
    TF_InitKernel;
  local:
    *;
};
