// Every standard header that routines.inc or Eigen needs. A build includes these before it raises
// the instruction set, so that the std:: code which the linker shares stays at the baseline.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iosfwd>
#include <limits>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "isa/routines.h"

#ifdef CONJUGATE_X86_BUILDS
#include <immintrin.h>
#endif
