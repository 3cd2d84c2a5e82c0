// The answer of ONNX's NonMaxSuppression, which has an (image, class, box) for each kept box.
#pragma once

#include "datasets/formats/row_list.hpp"
#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

// The list's rows as they are or, if it is in triples, the rows that those stand for.
// Throws std::invalid_argument for a triple that names no row.
Rows rows_meant_by(const datasets::RowList& list, const TestCase& test_case,
                   const datasets::Names& names, bool is_multi_label);

}  // namespace nms::harness
