#pragma once

#include <cstddef>
#include <vector>

namespace nms::reports {

// In order, into the fewest parts of at most `most` items. Their sizes differ by one at most.
template <class Item>
std::vector<std::vector<Item>> split_evenly(const std::vector<Item>& items, std::size_t most) {
  std::vector<std::vector<Item>> parts((items.size() + most - 1) / most);
  for (std::size_t i = 0; i < items.size(); ++i)
    parts[i * parts.size() / items.size()].push_back(items[i]);
  return parts;
}

}  // namespace nms::reports
