#include "isa/routines.h"

#include <stdexcept>

namespace conjugate {

const std::vector<const Routines*>& available_routines() {
  static const std::vector<const Routines*> builds = [] {
    std::vector<const Routines*> found{&kBaselineRoutines};
#ifdef CONJUGATE_X86_BUILDS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      found.push_back(&kAvx2Routines);
      if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
        found.push_back(&kAvx512Routines);
      }
    }
#endif
    return found;
  }();
  return builds;
}

const Routines& routines_named(const std::string& name) {
  for (const Routines* build : available_routines()) {
    if (name == build->name) return *build;
  }
  throw std::invalid_argument("This processor cannot run the " + name + " build.");
}

}  // namespace conjugate
