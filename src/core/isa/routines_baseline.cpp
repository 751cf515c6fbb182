#include "isa/routines_prelude.h"

#define CONJUGATE_BUILD kBaselineRoutines
#define CONJUGATE_BUILD_NAME "baseline"
#define CONJUGATE_VECTOR_BYTES 16
#include "isa/routines.inc"
