#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace nms {

// The entries' names, with commas between them.
template <class Entry>
std::string names_in(std::span<const Entry> entries) {
  std::string names;
  for (const Entry& entry : entries) names.append(names.empty() ? "" : ", ").append(entry.name);
  return names;
}

// Throws std::invalid_argument, listing the names, if no entry has this one.
template <class Entry>
const Entry& find_named(const std::string& noun, std::string_view name,
                        std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return entry;
  }
  throw std::invalid_argument("unknown " + noun + " '" + std::string(name) + "'; choose from " +
                              names_in(entries));
}

}  // namespace nms
