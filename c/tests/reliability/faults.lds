/* Exports the functions of faults.h, beside the library's own. */
FAULTS {
  global:
    _ZN6runnel6faults*;
};
