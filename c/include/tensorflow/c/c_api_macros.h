// Macros that the other public headers share.

#ifndef TENSORFLOW_C_C_API_MACROS_H_
#define TENSORFLOW_C_C_API_MACROS_H_

// Marks a function that the shared library exports. Define TF_CAPI_WEAK to link weakly.
#if defined(SWIG)
#define TF_CAPI_EXPORT
#elif defined(TF_CAPI_WEAK)
#define TF_CAPI_EXPORT __attribute__((visibility("default"), weak))
#else
#define TF_CAPI_EXPORT __attribute__((visibility("default")))
#endif

// A boolean of fixed size, for structs that cross the ABI.
#ifndef TF_Bool
#define TF_Bool unsigned char
#endif

// The size of TYPE up to and including MEMBER, without trailing padding.
#ifndef TF_OFFSET_OF_END
#define TF_OFFSET_OF_END(TYPE, MEMBER) (offsetof(TYPE, MEMBER) + sizeof(((TYPE*)0)->MEMBER))
#endif

#endif  // TENSORFLOW_C_C_API_MACROS_H_
