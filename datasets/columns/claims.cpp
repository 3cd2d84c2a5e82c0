#include "datasets/columns/claims.hpp"

#include <algorithm>

namespace nms::datasets {
namespace {

struct Axis {
  Field zeroth;
  Field near;
  Field far;
};

constexpr std::array kAxes = {Axis{Field::x0, Field::x1, Field::x2},
                              Axis{Field::y0, Field::y1, Field::y2}};

}  // namespace

std::array<Field, 4> fields_of(BoxForm form) {
  if (form == BoxForm::corners) return {Field::x1, Field::y1, Field::x2, Field::y2};
  if (form == BoxForm::corner_and_size) return {Field::x1, Field::y1, Field::w, Field::h};
  return {Field::cx, Field::cy, Field::w, Field::h};
}

void Claims::add(std::string name, std::optional<Meaning> meaning) {
  names_.push_back(std::move(name));
  if (!meaning || meaning->certainty == Certainty::hint) return;
  Claim& claim = claims_[meaning->field];
  if (meaning->certainty > claim.certainty) claim = {meaning->certainty};
  if (meaning->certainty == claim.certainty) claim.indices.push_back(names_.size() - 1);
}

std::vector<std::size_t> Claims::surest(Field field) const {
  // Where corners are counted from 0, x0 is the near one and x1 the far one.
  for (const auto& [zeroth, near, far] : kAxes) {
    if (!claims_.contains(zeroth)) continue;
    const bool near_is_far = is_numbered(near, '1') && !is_numbered(far, '2');
    if (field == near && (near_is_far || !claims_.contains(near))) return claimants(zeroth);
    if (field == far && near_is_far) return claimants(near);
  }
  return claimants(field);
}

BoxForm Claims::form() const {
  return std::min(
      {BoxForm::corners, BoxForm::corner_and_size, BoxForm::centre_and_size},
      [&](BoxForm a, BoxForm b) { return missing_for(a).size() < missing_for(b).size(); });
}

std::vector<std::size_t> Claims::claimants(Field field) const {
  const auto found = claims_.find(field);
  return found == claims_.end() ? std::vector<std::size_t>() : found->second.indices;
}

bool Claims::is_numbered(Field field, char digit) const {
  return claims_.contains(field) && folded(names_[claimants(field)[0]]).ends_with(digit);
}

std::vector<std::string_view> Claims::missing_for(BoxForm form) const {
  std::vector<std::string_view> absent;
  for (const Field field : fields_of(form)) {
    if (surest(field).empty()) absent.push_back(name_of(field));
  }
  return absent;
}

}  // namespace nms::datasets
