// The columns of a design that are mostly zero, such as a factor's, read a row at a time so that
// their zeros cost nothing. The others are still read in blocks.
#pragma once

#include <optional>

#include "data/spline_products.h"

namespace conjugate {

class SparseRows {
 public:
  struct Entry {
    Index column;
    double value;
  };

  // The entries of row i of a block are entries[start[i]] to entries[start[i + 1] - 1], by column.
  struct Block {
    std::vector<Entry> entries;
    Indices start;
  };

  // With `first_sparse`, just the terms from that column on are read by rows.
  explicit SparseRows(const Columns& x, std::optional<Index> first_sparse = std::nullopt);

  bool any() const { return !terms_.empty(); }
  const Indices& dense() const { return dense_; }
  // Empty unless those are all the terms that are read by rows.
  std::vector<LoneSpline> lone_splines() const;
  void read(Index first, Index count, Block& out) const;
  // The transpose, of every column: a list for each, whose entries name their rows.
  Block by_columns() const;

  // out = x * b, for some rows.
  void multiply(const Runtime& runtime, Index first, const ConstMatrixRef& b, MatrixRef out) const;

 private:
  // Lists of entries, end to end: one for each level of a factor, or each row of a sparse matrix.
  struct Listed {
    const Variable* variable;
    Block lists;
  };
  struct ListedTerm {
    Index first;
    std::vector<Listed> variables;
  };

  static void expand(const ListedTerm& term, Index variable, Index row, Entry product,
                     std::vector<Entry>& out);

  const Columns& x_;
  std::vector<ListedTerm> terms_;
  Indices dense_;
};

// out = x * b
void multiply(const Runtime& runtime, const Columns& x, const ConstMatrixRef& b, MatrixRef out);

}  // namespace conjugate
