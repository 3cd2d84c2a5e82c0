// What the matched columns of a table mean together.
#pragma once

#include <optional>

#include "datasets/columns/roles.hpp"

namespace nms::datasets {

// Adjusts the roles where other columns show what is meant. Refuses a table that stays in doubt,
// with the flags that settle it. `named` is the shape that the user has named.
void settle_roles(const Table& table, std::optional<BoxShape> named, Roles& roles);

}  // namespace nms::datasets
