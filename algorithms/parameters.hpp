// The one table of a rule's parameters. It gives the command line its flags, Python its keywords,
// the PyTorch operators their schema, and a report its options. The IoU threshold is apart, since
// each of those takes it in its own way.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "algorithms/rule.hpp"

namespace nms {

// A report's options by their stored names. One that is not set has no entry.
using StoredOptions = std::map<std::string, std::variant<bool, std::int64_t, double>>;

struct Parameter {
  using Value = std::variant<bool, std::int32_t, double, std::string>;

  // A flag is off unless it is given. A toggle can also be given as off, to override a profile.
  enum class Type { flag, toggle, count, number, word };
  enum class Section { variant, limits, convention };

  std::string name;  // As Python has it. The flag has dashes for the underscores.
  Type type;
  Section section;
  std::string help;
  std::function<void(Rule&, const Value&)> set;
  std::vector<std::string> stored_names{};
  std::function<void(Rule&, StoredOptions&)> store{};
  std::vector<std::string> words{};  // The choices, unless `set` names them itself.
};

std::span<const Parameter> parameters();

// The values that a user gave, by their rows of that table.
using Arguments = std::map<const Parameter*, Parameter::Value>;

// Null if there is none of that name.
const Parameter* find_parameter(std::string_view name);

// Applies the arguments in the table's order: first what a profile reads, then `like`, and then
// what overrides a profile. Throws std::invalid_argument for a bad word, but does not validate.
Rule with_arguments(Rule rule, const Arguments& arguments);

// The policy, measure and shape are not among them: name_of(rule.variant) holds those.
StoredOptions stored_options(Rule rule);

}  // namespace nms
