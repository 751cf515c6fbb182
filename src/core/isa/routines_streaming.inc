// Loops that fuse several steps into one pass over memory, which Eigen's expressions cannot.
// None depends on the alignment of its arguments, so a result never depends on an address.

namespace conjugate {
namespace {

using Lanes = double __attribute__((vector_size(CONJUGATE_VECTOR_BYTES), aligned(8), may_alias));
constexpr Index kLanes = CONJUGATE_VECTOR_BYTES / sizeof(double);

inline const Lanes& lanes(const double* x) { return *reinterpret_cast<const Lanes*>(x); }
inline Lanes& lanes(double* x) { return *reinterpret_cast<Lanes*>(x); }

inline double total(const Lanes x) {
  double sum = x[0];
#pragma GCC unroll 8
  for (Index i = 1; i < kLanes; ++i) sum += x[i];
  return sum;
}

Scan stage(const double* x, Index n, double shift, const double* scale, double* out) {
  // Fletcher's checksum on kRowGroup interleaved streams, whatever the vector width.
  using Bits = std::uint64_t __attribute__((vector_size(CONJUGATE_VECTOR_BYTES)));
  constexpr Index kParts = kRowGroup / kLanes;
  Scan scan;
  Bits sum[kParts] = {};
  Bits weighted[kParts] = {};
  Bits nonzero = {};
  Lanes lowest = Lanes{} + scan.lowest;
  Lanes highest = Lanes{} + scan.highest;
  Index i = 0;
  for (; i + kRowGroup <= n; i += kRowGroup) {
#pragma GCC unroll 4
    for (Index part = 0; part < kParts; ++part) {
      const Index at = i + part * kLanes;
      const Lanes value = lanes(x + at);
      lowest = value < lowest ? value : lowest;
      highest = value > highest ? value : highest;
      const auto bits = reinterpret_cast<Bits>(value);
      sum[part] += bits ^ (bits >> 32U);
      weighted[part] += sum[part];
      nonzero -= reinterpret_cast<Bits>(value != 0);
      lanes(out + at) = scale == nullptr ? value - shift : (value - shift) * lanes(scale + at);
    }
  }
  constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
  for (Index k = 0; k < kRowGroup; ++k) {
    scan.checksum = scan.checksum * kMixer + sum[k / kLanes][k % kLanes];
    scan.checksum = scan.checksum * kMixer + weighted[k / kLanes][k % kLanes];
  }
  for (Index k = 0; k < kLanes; ++k) {
    scan.lowest = lowest[k] < scan.lowest ? lowest[k] : scan.lowest;
    scan.highest = highest[k] > scan.highest ? highest[k] : scan.highest;
    scan.nonzero += static_cast<Index>(nonzero[k]);
  }
  for (; i < n; ++i) {
    const double value = x[i];
    scan.lowest = value < scan.lowest ? value : scan.lowest;
    scan.highest = value > scan.highest ? value : scan.highest;
    scan.nonzero += value != 0 ? 1 : 0;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    scan.checksum = scan.checksum * kMixer + (bits ^ (bits >> 32U));
    out[i] = (value - shift) * (scale == nullptr ? 1.0 : scale[i]);
  }
  return scan;
}

// Twelve dot products at a time, straight from the columns. A general matrix product would first
// repack both factors, which costs as much as the arithmetic when there are few columns.
void crossproduct(ConstView x, Index first, Index last, View out) {
  constexpr Index kLeft = 3;
  constexpr Index kRight = 4;
  for (Index j = first; j < x.cols; j += kRight) {
    const double* right[kRight];
    for (Index b = 0; b < kRight; ++b) right[b] = x.col(std::min(j + b, x.cols - 1));
    for (Index i = first; i < std::min(last, j + kRight); i += kLeft) {
      const double* left[kLeft];
      for (Index a = 0; a < kLeft; ++a) left[a] = x.col(std::min(i + a, last - 1));
      Lanes sums[kRight][kLeft] = {};
      for (Index k = 0; k < x.rows; k += kLanes) {
        const Lanes held[kLeft] = {lanes(left[0] + k), lanes(left[1] + k), lanes(left[2] + k)};
#pragma GCC unroll 4
        for (Index b = 0; b < kRight; ++b) {
          const Lanes value = lanes(right[b] + k);
#pragma GCC unroll 3
          for (Index a = 0; a < kLeft; ++a) sums[b][a] += held[a] * value;
        }
      }
#pragma GCC unroll 4
      for (Index b = 0; b < kRight; ++b) {
#pragma GCC unroll 3
        for (Index a = 0; a < kLeft; ++a) {
          if (i + a < last && j + b < x.cols) out.col(j + b)[i + a] += total(sums[b][a]);
        }
      }
    }
  }
}

double dot(const double* x, const double* y, Index n) {
  constexpr Index kChains = 4;
  Lanes sums[kChains] = {};
  Index i = 0;
  for (; i + kChains * kLanes <= n; i += kChains * kLanes) {
#pragma GCC unroll 4
    for (Index k = 0; k < kChains; ++k) {
      sums[k] += lanes(x + i + k * kLanes) * lanes(y + i + k * kLanes);
    }
  }
  for (; i + kLanes <= n; i += kLanes) sums[0] += lanes(x + i) * lanes(y + i);
  double sum = total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

void add_scaled(double alpha, const double* x, double* y, Index n) {
  Index i = 0;
#pragma GCC unroll 4
  for (; i + kLanes <= n; i += kLanes) lanes(y + i) += alpha * lanes(x + i);
  for (; i < n; ++i) y[i] += alpha * x[i];
}

void dot_group(ConstView x, const double* y, double* out) {
  Lanes sums[kColumnGroup] = {};
  Index i = 0;
  for (; i + kLanes <= x.rows; i += kLanes) {
    const Lanes value = lanes(y + i);
#pragma GCC unroll 8
    for (Index k = 0; k < kColumnGroup; ++k) sums[k] += lanes(x.col(k) + i) * value;
  }
#pragma GCC unroll 8
  for (Index k = 0; k < kColumnGroup; ++k) out[k] = total(sums[k]);
  for (; i < x.rows; ++i) {
    for (Index k = 0; k < kColumnGroup; ++k) out[k] += x.col(k)[i] * y[i];
  }
}

void add_group(ConstView x, const double* alpha, double* y) {
  Lanes factors[kColumnGroup];
#pragma GCC unroll 8
  for (Index k = 0; k < kColumnGroup; ++k) factors[k] = Lanes{} + alpha[k];
  Index i = 0;
  for (; i + kLanes <= x.rows; i += kLanes) {
    Lanes sum = lanes(y + i);
#pragma GCC unroll 8
    for (Index k = 0; k < kColumnGroup; ++k) sum += factors[k] * lanes(x.col(k) + i);
    lanes(y + i) = sum;
  }
  for (; i < x.rows; ++i) {
    for (Index k = 0; k < kColumnGroup; ++k) y[i] += alpha[k] * x.col(k)[i];
  }
}

}  // namespace
}  // namespace conjugate
