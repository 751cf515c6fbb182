// A column-major matrix as plain pointers: all that crosses between instruction-set builds.
#pragma once

#include <cstddef>

namespace conjugate {

using Index = std::ptrdiff_t;

template <typename Scalar>
struct BasicView {
  Scalar* data;
  Index rows;
  Index cols;
  Index stride;  // distance between the starts of neighbouring columns

  Scalar* col(Index j) const { return data + j * stride; }
  BasicView block(Index row, Index column, Index height, Index width) const {
    return {col(column) + row, height, width, stride};
  }
  BasicView columns(Index first, Index count) const { return block(0, first, rows, count); }
};

using View = BasicView<double>;
using ConstView = BasicView<const double>;

enum class Use { kAsIs, kTransposed };

}  // namespace conjugate
