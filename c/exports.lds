/* Only the C API is visible. Programs linked to TensorFlow ask for it under this version. */
VERS_1.0 {
  global:
    TF_*;
    TFE_*;
  local:
    *;
};

/* Runnel's own additions. A released version gains no function, so the pattern belongs to the
   newest, and a release replaces it with the names that it matched. */
RUNNEL_1.0 {
  global:
    RN_DeleteTape;
    RN_NewTape;
    RN_TapeGradients;
    RN_TapeWatch;
};

RUNNEL_1.1 {
  global:
    RN_*;
} RUNNEL_1.0;
