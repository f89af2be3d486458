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
    RN_CheckKernelCancelled;
    RN_ConfineFileAccess;
    RN_DeleteModel;
    RN_DeleteTrace;
    RN_ListGraph;
    RN_ListProgram;
    RN_LoadModel;
    RN_LoadModelFromMemory;
    RN_ModelFindSignature;
    RN_ModelGraph;
    RN_ModelInput;
    RN_ModelMissingOp;
    RN_ModelOutput;
    RN_ModelSession;
    RN_ModelSignature;
    RN_ModelTags;
    RN_ModelVariable;
    RN_ReadModel;
    RN_RegisterFunctionAsOp;
    RN_RegisterOpGradient;
    RN_SetGpuMemory;
    RN_SetLogCallback;
    RN_SetThreads;
    RN_TraceRun;
    RN_TraceStep;
    RN_Version;
} RUNNEL_1.0;

RUNNEL_1.2 {
  global:
    RN_*;
} RUNNEL_1.1;
