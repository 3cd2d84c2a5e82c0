// Which of several names holds each field.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "datasets/columns/fields.hpp"

namespace nms::datasets {

enum class BoxForm { corners, corner_and_size, centre_and_size };

std::array<Field, 4> fields_of(BoxForm form);

class Claims {
 public:
  // Names are indexed in the order in which they are added. A name without a meaning claims
  // nothing.
  void add(std::string name, std::optional<Meaning> meaning);

  // The indices of the names that claim the field most surely. Several are twins.
  std::vector<std::size_t> surest(Field field) const;

  // The form that lacks the fewest fields, and those that it lacks.
  BoxForm form() const;
  std::vector<std::string_view> missing() const { return missing_for(form()); }

 private:
  struct Claim {
    Certainty certainty = Certainty::hint;
    std::vector<std::size_t> indices{};
  };

  std::vector<std::size_t> claimants(Field field) const;
  bool is_numbered(Field field, char digit) const;
  std::vector<std::string_view> missing_for(BoxForm form) const;

  std::vector<std::string> names_;
  std::map<Field, Claim> claims_;
};

}  // namespace nms::datasets
