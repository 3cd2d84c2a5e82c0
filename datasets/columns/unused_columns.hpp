// Makes sure that the columns which are not read change nothing about the answer.
#pragma once

#include "datasets/columns/ids.hpp"

namespace nms::datasets {

// Refuses a table in which such a column may be the score, or may tell classes or images apart.
void require_harmless(const Table& table, const Roles& roles, const Ids& classes, const Ids& images,
                      std::vector<std::string>& warnings);

// By class number, if an unused column names the numbers. A class without a name gets its number.
Cells class_names_in(const Table& table, const Roles& roles, const Ids& classes);

}  // namespace nms::datasets
