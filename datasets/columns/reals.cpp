#include "datasets/columns/reals.hpp"

#include <bit>

#include "datasets/columns/cell_values.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

// Rounding twice can differ from rounding once only half way between two floats, or among the
// denormals.
bool may_round_wrongly(double value) {
  constexpr std::uint64_t kHalfWay = 1 << 28;
  return (std::bit_cast<std::uint64_t>(value) & (2 * kHalfWay - 1)) == kHalfWay ||
         (value != 0 && std::abs(value) < std::numeric_limits<float>::min());
}

}  // namespace

Reals RealReader::read(const Role& role) {
  const Column& column = *role.column;
  Reals reals{column.numbers, column.is_float32};
  reals.values.reserve(table_.rows);
  for (std::size_t row = reals.values.size(); row < table_.rows; ++row) {
    const std::string_view text = column.texts[row];
    const std::optional<double> value = parse_number(text);
    if (!value) {
      const std::string place = table_.place_of(column, row);
      if (text.empty()) refuse("{} has no value in column {}", place, role.name());
      if (text == "...") refuse("{}: {}", place, kCutShort);
      refuse("{}, column {}: {} is not a number", place, role.name(), excerpt(text));
    }
    note_mark(column, row);
    reals.values.push_back(*value);
    if (may_round_wrongly(*value)) reals.rounded_once[row] = *parse_number<float>(text);
  }
  return reals;
}

void RealReader::note_mark(const Column& column, std::size_t row) {
  const std::string_view number = column.texts[row];
  const std::size_t at = number.find_first_of(".,");
  if (at == std::string::npos) return;
  const auto quoted = [&] { return table_.place_of(column, row) + ": " + excerpt(number); };
  if (mark_ == 0) first_marked_ = quoted();
  if (mark_ != 0 && mark_ != number[at]) {
    refuse("{} has '{}', but {} has '{}'; use one decimal mark and no thousands separators",
           quoted(), number[at], first_marked_, mark_);
  }
  mark_ = number[at];
  const std::size_t start = number.find_first_not_of("+-");
  could_be_thousands_ &=
      at > start && at - start <= 3 && number[start] != '0' && number.size() == at + 4;
}

void RealReader::finish() {
  const bool could_be_thousands = std::exchange(could_be_thousands_, true);
  if (std::exchange(mark_, 0) == ',' && could_be_thousands) {
    refuse("{} could be a fraction or thousands; use decimal points and no thousands separators",
           first_marked_);
  }
}

}  // namespace nms::datasets
