#include "datasets/columns/column_list.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "datasets/columns/claims.hpp"
#include "datasets/formats/text_table.hpp"
#include "datasets/input_error.hpp"
#include "datasets/lower_case.hpp"

namespace nms::datasets {
namespace {

std::optional<std::string_view> preset_named(const std::string& name) {
  static const std::map<std::string, std::string_view> presets = {
      {"yolo", "class,cx,cy,w,h,score"},
      {"mot", "image,_,x,y,w,h,score,..."},
      {"kitti", "class,_,_,_,x1,y1,x2,y2,_,_,_,_,_,_,_,score"}};
  const auto found = presets.find(lower_case(name));
  return found == presets.end() ? std::nullopt : std::optional(found->second);
}

// The name with `_` for each character that a shell or this list would give a meaning to.
std::string typed_name(std::string name) {
  const auto is_special = [](unsigned char letter) {
    return letter < 0x80 && std::isalnum(letter) == 0;
  };
  std::replace_if(name.begin(), name.end(), is_special, '_');
  return name.empty() ? "_" : name;
}

std::string loosely(std::string_view name) {
  std::string letters = lower_case(typed_name(std::string(name)));
  std::erase(letters, '_');
  return letters;
}

// Any name of a field will do, such as `conf` for `score`.
std::string checked_word(const std::string& word) {
  if (word == kIgnored) return word;
  const std::optional<Meaning> meaning = meaning_of(word);
  if (!meaning || meaning->field > Field::angle) {
    refuse(
        "{} is none of x1, y1, x2, y2, x, y, w, h, cx, cy, angle, score, class, image and _, or "
        "the presets yolo, mot and kitti",
        excerpt(word));
  }
  return meaning->certainty == Certainty::hint ? std::string(name_of(meaning->field))
                                               : folded(word);
}

void require_one_box(const Cells& words) {
  Claims claims;
  for (const std::string& word : words) claims.add(word, meaning_of(word));
  if (const auto missing = claims.missing(); !missing.empty()) {
    refuse("the list lacks {}", fmt::join(missing, ", "));
  }
  std::set<std::size_t> used;
  const auto use = [&](Field field) {
    const std::vector<std::size_t> indices = claims.surest(field);
    if (indices.size() > 1) refuse("{} has a twin; keep one", excerpt(words[indices[0]]));
    used.insert(indices.begin(), indices.end());
  };
  std::ranges::for_each(fields_of(claims.form()), use);
  std::ranges::for_each(std::array{Field::score, Field::label, Field::image, Field::frame,
                                   Field::video, Field::angle},
                        use);
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] != kIgnored && !used.contains(index)) {
      refuse("the others leave no use for {}; write _ to ignore a column", excerpt(words[index]));
    }
  }
}

}  // namespace

ColumnList ColumnList::fitted_to(std::size_t width) const {
  ColumnList fitted = *this;
  fitted.may_lack_score = false;
  if (may_lack_score && width + 1 == words.size()) {
    fitted.words.pop_back();
    fitted.ignores_the_rest = false;
  }
  return fitted;
}

const ColumnList::Renaming* ColumnList::renaming_of(std::string_view name) const {
  const Renaming* found = nullptr;
  for (const Renaming& renaming : renamings) {
    if (renaming.name == name) return &renaming;
    if (loosely(renaming.name) == loosely(name)) found = &renaming;
  }
  return found;
}

std::string ColumnList::word_for(const std::string& name) const {
  const Renaming* renaming = renaming_of(name);
  return renaming != nullptr ? renaming->word : name;
}

std::vector<std::string_view> ColumnList::missing_for_a_box(const Cells& names) const {
  Claims claims;
  for (const std::string& name : names) {
    const std::string word = word_for(name);
    claims.add(word, meaning_of(word));
  }
  return claims.missing();
}

std::string ColumnList::flag() const {
  Cells entries = words;
  if (ignores_the_rest) entries.emplace_back("...");
  for (const auto& [name, word] : renamings) entries.push_back(typed_name(name) + '=' + word);
  return fmt::format("--columns {}", fmt::join(entries, ","));
}

ColumnList parse_columns(std::string_view text) {
  Cells entries;
  TextTable(text).next(text.find_first_of(",=") == std::string_view::npos ? ' ' : ',', entries);
  ColumnList list;
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.rfind('=');
    if (equals == std::string::npos) {
      list.words.push_back(entry);
    } else {
      list.renamings.push_back({entry.substr(0, equals), checked_word(entry.substr(equals + 1))});
    }
  }
  if (list.words.empty() && !list.renamings.empty()) return list;
  if (const auto preset = list.words.size() == 1 ? preset_named(list.words[0]) : std::nullopt) {
    TextTable(*preset).next(',', list.words);
    list.may_lack_score = true;
  }
  list.ignores_the_rest = !list.words.empty() && list.words.back() == "...";
  if (list.ignores_the_rest) list.words.pop_back();
  std::ranges::transform(list.words, list.words.begin(), checked_word);
  require_one_box(list.words);
  return list;
}

}  // namespace nms::datasets
