#include "data/distinct_rows.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <iterator>

#include "linalg/linalg.h"

namespace conjugate {
namespace {

// SplitMix64's, which is one to one.
std::uint64_t mixed(std::uint64_t hash, double value) {
  std::uint64_t bits = 0;
  value += 0.0;  // so that -0 is 0
  std::memcpy(&bits, &value, sizeof bits);
  bits += hash + 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

struct Item {
  std::uint64_t hash;
  Index row;
  double count;
};

// A hash table of at most `most` items. When there would be more, it asks for another zero.
class Sample {
 public:
  Sample(Index most, unsigned zeros)
      : most_(most), zeros_(zeros), slots_(3 * most + 1, {0, -1, 0}) {}

  bool takes(std::uint64_t hash) const { return zeros_ == 0 || hash >> (64U - zeros_) == 0; }

  void add(const Item& item) {
    if (!takes(item.hash)) return;
    auto slot = static_cast<Index>(
        ((item.hash << zeros_) >> 32U) * static_cast<std::uint64_t>(2 * most_) >> 32U);
    while (slots_[slot].row >= 0 && slots_[slot].hash != item.hash) ++slot;
    if (slots_[slot].row >= 0) {
      slots_[slot].count += item.count;
      return;
    }
    slots_[slot] = item;
    if (++size_ <= most_) return;
    const std::vector<Item> kept = items();
    std::fill(slots_.begin(), slots_.end(), Item{0, -1, 0});
    size_ = 0;
    ++zeros_;
    for (const Item& again : kept) add(again);
  }

  std::vector<Item> items() const {
    std::vector<Item> out;
    std::copy_if(slots_.begin(), slots_.end(), std::back_inserter(out),
                 [](const Item& item) { return item.row >= 0; });
    return out;
  }
  unsigned zeros() const { return zeros_; }

 private:
  Index most_;
  unsigned zeros_;
  std::vector<Item> slots_;
  Index size_ = 0;
};

}  // namespace

DistinctRows distinct_rows(const Runtime& runtime, const Columns& x, const double* counts,
                           Index most, unsigned zeros) {
  Sample sample(std::min(most, x.rows()), zeros);
  Matrix extremes = x.block(0, 1).replicate(2 * x.cols(), 1);
  for (Index first = 0; first < x.rows(); first += kBlockRows) {
    if (first % (256 * kBlockRows) == 0) runtime.poll();
    const Matrix block = x.block(first, std::min(kBlockRows, x.rows() - first));
    std::array<std::uint64_t, kBlockRows> hashes{};
    for (Index j = 0; j < block.cols(); ++j) {
      const auto column = block.col(j);
      for (Index i = 0; i < block.rows(); ++i) hashes[i] = mixed(hashes[i], column(i));
      const double* values = column.data();
      if (column.minCoeff() < extremes(2 * j, j))
        extremes.row(2 * j) = block.row(std::min_element(values, values + column.size()) - values);
      if (column.maxCoeff() > extremes(2 * j + 1, j))
        extremes.row(2 * j + 1) =
            block.row(std::max_element(values, values + column.size()) - values);
    }
    for (Index i = 0; i < block.rows(); ++i) {
      if (sample.takes(hashes[i]))
        sample.add({hashes[i], first + i, counts == nullptr ? 1 : counts[first + i]});
    }
  }
  std::vector<Item> items = sample.items();
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return a.hash < b.hash; });
  const Index added = sample.zeros() > 0 ? extremes.rows() : 0;
  DistinctRows out{Matrix(length(items) + added, x.cols()), Vector::Zero(length(items) + added),
                   sample.zeros()};
  for (Index i = 0; i < length(items); ++i) {
    double scratch = 0;
    for (Index j = 0; j < x.cols(); ++j) out.values(i, j) = *x.read(j, items[i].row, 1, &scratch);
    out.count(i) = items[i].count;
  }
  out.values.bottomRows(added) = extremes.topRows(added);
  return out;
}

}  // namespace conjugate
