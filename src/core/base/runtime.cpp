#include "base/runtime.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace conjugate {
namespace {

// Starting a thread costs about as much as this many operations.
constexpr double kFlopsPerThread = 2e6;

struct Cancelled {};

// Hands out task numbers, and keeps the first failure.
class Queue {
 public:
  Queue(Index count, const std::function<void(Index, const Runtime&)>& task)
      : count_(count), task_(task) {}

  void drain(const Runtime& runtime) {
    attempt([&] {
      for (Index i = next_++; i < count_; i = next_++) {
        runtime.poll();
        task_(i, runtime);
      }
    });
  }

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void stop_if_failed() const {
    if (failed_) throw Cancelled{};
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Index count_;
  const std::function<void(Index, const Runtime&)>& task_;
  std::atomic<Index> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace

void Runtime::check_dense(Index rows, Index cols) const {
  if (static_cast<double>(rows) * static_cast<double>(cols) <= max_cells) return;
  throw std::length_error("This fit needs its sparse `x` as a dense matrix of " +
                          std::to_string(rows) + " by " + std::to_string(cols) +
                          ", which is over the limit of options(conjugate.memory). Raise that, or "
                          "use prior_ridge() with its default scaling.");
}

void parallel_for(const Runtime& runtime, Index count, double flops,
                  const std::function<void(Index, const Runtime&)>& task) {
  const auto affordable = static_cast<Index>(std::min(flops / kFlopsPerThread, 1e6));
  const Index threads = std::min({Index{runtime.threads}, count, affordable});
  if (threads <= 1) {
    for (Index i = 0; i < count; ++i) {
      if (affordable > 0) runtime.poll();
      task(i, runtime);
    }
    return;
  }

  Queue queue(count, task);
  const Runtime on_worker{runtime.routines, 1, [&] { queue.stop_if_failed(); }, runtime.max_cells};
  const Runtime on_host{runtime.routines, 1,
                        [&] {
                          queue.stop_if_failed();
                          runtime.poll();
                        },
                        runtime.max_cells};
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t finished = 0;
  std::vector<std::thread> workers;
  queue.attempt([&] {
    for (Index i = 1; i < threads; ++i) {
      workers.emplace_back([&] {
        queue.drain(on_worker);
        const std::lock_guard<std::mutex> lock(mutex);
        ++finished;
        changed.notify_one();
      });
    }
  });
  queue.drain(on_host);
  queue.attempt([&] {
    std::unique_lock<std::mutex> lock(mutex);
    const auto all_finished = [&] { return finished == workers.size(); };
    while (!changed.wait_for(lock, std::chrono::milliseconds(50), all_finished)) on_host.poll();
  });
  for (std::thread& worker : workers) worker.join();
  queue.rethrow();
}

void parallel_ranges(const Runtime& runtime, Index size, Index width, double flops_each,
                     const std::function<void(Index, Index, const Runtime&)>& task) {
  parallel_for(runtime, (size + width - 1) / width, flops_each * static_cast<double>(size),
               [&](Index i, const Runtime& inner) {
                 task(i * width, std::min(width, size - i * width), inner);
               });
}

}  // namespace conjugate
