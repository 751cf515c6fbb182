#include "isa/routines_prelude.h"

#ifdef CONJUGATE_X86_BUILDS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq")
#endif

#include "isa/routines_avx_macros.h"

// Eigen's own AVX-512 code is sound from version 3.4; an older Eigen stays on AVX2.
#if __has_include(<Eigen/src/Core/util/ConfigureVectorization.h>)
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifndef __AVX512F__
#define __AVX512F__ 1
#endif
#ifndef __AVX512DQ__
#define __AVX512DQ__ 1
#endif
// NOLINTEND(bugprone-reserved-identifier)
#endif

// A namespace of its own keeps the linker from mixing this Eigen with another build's.
#define Eigen EigenAvx512
#define CONJUGATE_BUILD kAvx512Routines
#define CONJUGATE_BUILD_NAME "avx512"
#define CONJUGATE_VECTOR_BYTES 64
#include "isa/routines.inc"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif
