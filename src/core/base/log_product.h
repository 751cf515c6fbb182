// A product of many factors, whose logarithm is taken rarely.
#pragma once

#include <cmath>

namespace conjugate {

class LogProduct {
 public:
  void times(double factor) {
    running_ *= factor;
    if (running_ > 1e100 || running_ < 1e-100) {
      log_ += std::log(running_);
      running_ = 1;
    }
  }
  double log() const { return log_ + std::log(running_); }

 private:
  double running_ = 1;
  double log_ = 0;
};

}  // namespace conjugate
