#include "datasets/formats/row_list.hpp"

#include <algorithm>
#include <cmath>

#include "datasets/columns/cell_values.hpp"
#include "datasets/formats/array.hpp"
#include "datasets/formats/text_table.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

constexpr std::string_view kBetweenNumbers = " \t\r\n,;|\"'()";

using Words = std::vector<std::string>;

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;
       at = text.find_first_not_of(separators, at)) {
    at += words.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  }
  return words;
}

void add_rows(const Words& words, RowList& list) {
  require_within_row_limit(list.rows.size() + words.size());
  for (const std::string& word : words) {
    if (word == "...")
      refuse("the list was shortened with '...' when it was printed; save all of it");
    const std::optional<double> number = parse_number(word);
    const std::optional<std::int32_t> row = number ? as_id(*number) : std::nullopt;
    if (!row) refuse("entry {} is {}, not a row number", list.rows.size(), excerpt(word));
    list.rows.push_back(*row);
  }
}

// Rows of several numbers may be (image, class, row), an index beside the row, or boxes.
void require_no_table(const std::vector<Words>& lines, std::size_t widest, bool may_have_scores) {
  const auto is_as_wide = [&](const Words& line) { return line.size() == lines[0].size(); };
  if (lines.size() > 1 && lines[0].size() > 1 && lines[0].size() <= widest &&
      std::all_of(lines.begin(), lines.end(), is_as_wide)) {
    refuse("this is a table of {} columns; give only the row numbers{}", lines[0].size(),
           may_have_scores ? ", or lines of a row and then its score, as in '3 0.75'" : "");
  }
}

bool are_in_triples(const std::vector<Words>& lines) {
  return std::all_of(lines.begin(), lines.end(),
                     [](const Words& line) { return line.size() == 3; });
}

// The powers of ten of a number's first significant digit and of its last.
struct Digits {
  double first;
  double last;
};

Digits digits_of(const std::string& word) {
  const std::size_t end = std::min(word.find_first_of("eE"), word.size());
  const std::size_t point = std::min(word.find('.'), end);
  const double exponent = end < word.size() ? std::strtod(&word[end + 1], nullptr) : 0;
  const auto power_at = [&](std::size_t at) {
    return exponent + static_cast<double>(point) - static_cast<double>(at) - (at < point ? 1 : 0);
  };
  const std::size_t last = end == point + 1 ? point - 1 : end - 1;
  return {power_at(std::min(word.find_first_of("123456789"), last)), power_at(last)};
}

// Printing drops trailing zeros, so "0.8" is as exact as its neighbours, whether the list was
// rounded to so many decimals or to so many digits.
std::vector<PrintedScore> scores_in(const std::vector<Words>& lines) {
  std::vector<PrintedScore> scores;
  double finest = HUGE_VAL;
  double longest = 0;
  for (const Words& line : lines) {
    scores.push_back({std::strtod(line[1].c_str(), nullptr), 0});
    if (!std::isfinite(scores.back().value)) continue;
    const Digits digits = digits_of(line[1]);
    finest = std::min(finest, digits.last);
    longest = std::max(longest, digits.first - digits.last);
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    scores[i].last_digit = std::pow(10, std::max(finest, digits_of(lines[i][1]).first - longest));
  }
  return scores;
}

// Two whole numbers a line could as well be two rows, so some score must look like one.
bool are_scored(const std::vector<Words>& lines) {
  const auto is_pair = [](const Words& line) { return line.size() == 2 && is_number(line[1]); };
  const auto has_fraction = [](const Words& line) {
    return line[1].find_first_not_of("-0123456789") != std::string::npos;
  };
  return std::all_of(lines.begin(), lines.end(), is_pair) &&
         std::any_of(lines.begin(), lines.end(), has_fraction);
}

// An [N, 2] array of rows and scores.
RowList read_scored_npy(const NpyReader& array) {
  require_within_row_limit(array.shape()[0]);
  std::vector<double> values(2 * array.shape()[0]);
  array.read_items([&](std::size_t index, double value) { values[index] = value; });
  const double epsilon = array.item_size() == 2 ? 0x1p-10 : array.item_size() == 4 ? 0x1p-23 : 0;
  RowList list;
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const std::optional<std::int32_t> row = as_id(values[i]);
    if (!row) refuse("entry {} starts with {}, not a row number", i / 2, values[i]);
    list.rows.push_back(*row);
    list.scores.push_back({values[i + 1], std::abs(values[i + 1]) * epsilon});
  }
  return list;
}

RowList read_npy(std::string_view bytes, bool may_have_scores, bool may_be_onnx) {
  NpyFile file(bytes);
  const NpyReader& array = file.array();
  const std::vector<std::uint64_t>& shape = array.shape();
  array.require_known_type();
  if (array.holds_text()) refuse("it holds strings, not row numbers");
  if (may_have_scores && shape.size() == 2 && shape[1] == 2) return read_scored_npy(array);
  RowList list{.is_in_triples = may_be_onnx && shape.size() == 2 && shape[1] == 3};
  if (shape.size() > 2 ||
      (shape.size() == 2 && shape[0] != 1 && shape[1] != 1 && !list.is_in_triples)) {
    refuse("its shape is {}, not [N]", array.shape_text());
  }
  for (const std::uint64_t side : shape) require_within_row_limit(side);
  array.read_items([&](std::size_t index, double value) {
    const std::optional<std::int32_t> row = as_id(value);
    if (!row) refuse("entry {} is {}, not a row number", index, value);
    list.rows.push_back(*row);
  });
  return list;
}

// What stands outside the brackets, such as a tensor's device, is no part of the list.
RowList read_bracketed(std::string_view text, bool may_be_onnx) {
  std::vector<Words> lists;
  for (std::size_t open = text.find('['); open != std::string_view::npos;) {
    const std::size_t next = text.find_first_of("[]", open + 1);
    if (next == std::string_view::npos) refuse("a '[' is never closed");
    if (text[next] == ']')
      lists.push_back(split(text.substr(open + 1, next - open - 1), kBetweenNumbers));
    open = text.find('[', next);
  }
  const auto is_long = [](const Words& words) { return words.size() > 1; };
  const bool is_nested = std::count(text.begin(), text.end(), '[') > std::ssize(lists);
  RowList list{.is_in_triples = may_be_onnx && is_nested && are_in_triples(lists)};
  if (lists.size() > 1 && !list.is_in_triples && std::any_of(lists.begin(), lists.end(), is_long)) {
    refuse("this holds {} lists; give one list of row numbers", lists.size());
  }
  for (const Words& words : lists) add_rows(words, list);
  return list;
}

// As "keep: 0" and "keep=0" do.
bool may_end_in_a_row(const Words& line) {
  return is_number(line.back().substr(line.back().find_last_of(":=") + 1));
}

RowList read_plain(const Words& text_lines, bool may_have_scores, bool may_be_onnx) {
  constexpr std::size_t kWidestTable = 7;
  if (!text_lines.empty() && text_lines[0].starts_with(',') &&
      text_lines[0].find_first_not_of(", ") != std::string::npos) {
    refuse("this is a table with an index column; give only the row numbers");
  }
  std::vector<Words> lines;
  for (const std::string& line : text_lines) {
    Words words = split(line, kBetweenNumbers);
    if (!words.empty() && words[0][0] != '#') lines.push_back(std::move(words));
  }
  const auto first = std::find_if(lines.begin(), lines.end(),
                                  [](const Words& line) { return is_number(line[0]); });
  RowList list;
  // Only a bare header may stand alone, since "kept: 3 5" is no title.
  if (first != lines.end() || (lines.size() == 1 && lines[0].size() == 1)) {
    for (auto title = lines.begin(); title != first; ++title) {
      const std::string quoted = excerpt(fmt::format("{}", fmt::join(*title, " ")));
      if (title + 1 == first && may_end_in_a_row(*title)) {
        refuse(
            "the line {} may be a title or hold a row; leave only its number, or start it with #",
            quoted);
      }
      list.warnings.push_back("passed over the line " + quoted);
    }
    lines.erase(lines.begin(), first);
  }
  if (may_have_scores && are_scored(lines)) {
    list.scores = scores_in(lines);
    for (Words& line : lines) line.pop_back();
  }
  list.is_in_triples = may_be_onnx && lines.size() > 1 && are_in_triples(lines);
  if (!list.is_in_triples) require_no_table(lines, kWidestTable, may_have_scores);
  for (const Words& words : lines) add_rows(words, list);
  return list;
}

}  // namespace

RowList read_row_list(std::string_view bytes, bool may_have_scores, bool may_be_onnx) {
  if (bytes.starts_with(kNpyMagic)) return read_npy(bytes, may_have_scores, may_be_onnx);
  if (bytes.find('\0') != std::string_view::npos) {
    refuse("this is neither text in UTF-8 nor an .npy array");
  }
  bytes = without_byte_order_mark(bytes);
  const Words lines = split(bytes, "\r\n");
  // A bracket in a title or a log line opens no list if bare numbers end the text.
  const bool ends_bare = !lines.empty() && bytes.find(']') != std::string_view::npos &&
                         lines.back().find_first_not_of("0123456789 \t,;-") == std::string::npos &&
                         lines.back().find_first_of("0123456789") != std::string::npos;
  return bytes.find('[') == std::string_view::npos || ends_bare
             ? read_plain(lines, may_have_scores, may_be_onnx)
             : read_bracketed(bytes, may_be_onnx);
}

}  // namespace nms::datasets
