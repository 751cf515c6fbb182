// What a computation is given by its host: a build of the routines, threads, and a way to stop.
#pragma once

#include <functional>

#include "isa/routines.h"

namespace conjugate {

struct Runtime {
  const Routines* routines;
  int threads;
  // Called between tasks, on the host's thread only. It throws to abandon the work.
  std::function<void()> poll;
  double max_cells;  // the most doubles that one matrix may hold

  // Throws if a sparse design would have to fill a matrix larger than that.
  void check_dense(Index rows, Index cols) const;
};

// Runs task(i, inner) for each i in [0, count), and returns or throws once every thread is joined.
// `flops` is the rough size of the whole job: a small one stays on the calling thread. Nested work
// must use `inner`. Callers cut their work by its shape alone, never by the number of threads, so
// that results do not depend on that number.
void parallel_for(const Runtime& runtime, Index count, double flops,
                  const std::function<void(Index, const Runtime&)>& task);

// The same over consecutive ranges of [0, size): task(first, count, inner).
void parallel_ranges(const Runtime& runtime, Index size, Index width, double flops_each,
                     const std::function<void(Index, Index, const Runtime&)>& task);

}  // namespace conjugate
