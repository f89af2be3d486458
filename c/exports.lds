/* Only the C API is visible. Programs linked to TensorFlow ask for it under this version. */
VERS_1.0 {
  global:
    TF_*;
    TFE_*;
  local:
    *;
};

/* Runnel's own additions. */
RUNNEL_1.0 {
  global:
    RN_*;
};
