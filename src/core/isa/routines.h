// The heavy operations, compiled once for each instruction set from routines.inc.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/view.h"

// MinGW misaligns AVX spills, and ARM has NEON at the baseline.
#if defined(__x86_64__) && !defined(_WIN32)
#define CONJUGATE_X86_BUILDS
#endif

namespace conjugate {

// What reading a run of values finds out about them.
struct Scan {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  std::uint64_t checksum = 0;  // depends on the values and their order, not on the build
  Index nonzero = 0;
};

// crossproduct() reads rows in groups of this many.
constexpr Index kRowGroup = 8;
constexpr Index kColumnGroup = 8;

// Every routine runs on the calling thread.
struct Routines {
  const char* name;
  // out = (x - shift) * scale, with a null scale standing for ones.
  Scan (*stage)(const double* x, Index n, double shift, const double* scale, double* out);
  // Adds rows [first, last) of the upper triangle of x'x to out, and some entries just below the
  // diagonal. x.rows is a multiple of kRowGroup.
  void (*crossproduct)(ConstView x, Index first, Index last, View out);
  // out += alpha * a * b, each factor as it is or transposed.
  void (*add_product)(double alpha, ConstView a, Use use_a, ConstView b, Use use_b, View out);
  double (*dot)(const double* x, const double* y, Index n);
  // y += alpha * x
  void (*add_scaled)(double alpha, const double* x, double* y, Index n);
  // The same two for the kColumnGroup columns of x at once: out = x'y, and y += x alpha.
  void (*dot_group)(ConstView x, const double* y, double* out);
  void (*add_group)(ConstView x, const double* alpha, double* y);
  // x = exp(-x), held above 1e-100 so that no later product is subnormal, which is slow.
  void (*decay)(double* x, Index n);
  // Overwrites the upper triangle with R, where R'R = a. False if a is not positive definite.
  bool (*cholesky)(View a);
  // b = R^-1 b or R^-T b, for the upper triangle R of r.
  void (*solve_upper)(ConstView r, Use use, View b);
  // Overwrites a with the R of its QR decomposition.
  void (*triangularise)(View a);
  // Householder reduction of a symmetric matrix, given by its lower triangle. The diagonal and
  // subdiagonal become the result; reflector j is I - tau[j] v v', with v = (1, a(j + 2:, j)).
  void (*tridiagonalise)(View a, double* tau);
};

extern const Routines kBaselineRoutines;
#ifdef CONJUGATE_X86_BUILDS
extern const Routines kAvx2Routines;
extern const Routines kAvx512Routines;
#endif

// The builds that this processor can run, the fastest last.
const std::vector<const Routines*>& available_routines();

// Throws if this processor cannot run the build of that name.
const Routines& routines_named(const std::string& name);

}  // namespace conjugate
