#pragma once

#include "algorithms/algorithm.hpp"

namespace nms {
Method cuda_sync();
}

namespace nms::cuda {

// Where boxes that lie apart conflict, no search by place is valid. About one box a class is kept.
inline Method unless_unprunable(const Method& method) {
  return chosen_by_rule([method, quadratic = cuda_sync()](const auto& rule) -> const Method& {
    return rule.pair.needs_intersection() ? method : quadratic;
  });
}

}  // namespace nms::cuda
