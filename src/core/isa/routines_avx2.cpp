#include "isa/routines_prelude.h"

#ifdef CONJUGATE_X86_BUILDS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#include "isa/routines_avx_macros.h"

// A namespace of its own keeps the linker from mixing this Eigen with another build's.
#define Eigen EigenAvx2
#define CONJUGATE_BUILD kAvx2Routines
#define CONJUGATE_BUILD_NAME "avx2"
#define CONJUGATE_VECTOR_BYTES 32
#include "isa/routines.inc"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif
