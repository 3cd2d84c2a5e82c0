#include "datasets/columns/roles.hpp"

#include <algorithm>

#include "datasets/columns/cell_values.hpp"
#include "datasets/columns/listed_words.hpp"
#include "datasets/columns/outline_names.hpp"
#include "datasets/columns/settle_roles.hpp"
#include "datasets/input_error.hpp"
#include "datasets/shape_names.hpp"

namespace nms::datasets {
namespace {

void require_renamed_columns(const Table& table, const ColumnList& given) {
  for (const ColumnList::Renaming& renaming : given.renamings) {
    const auto is_meant = [&](const Column& column) {
      return given.renaming_of(column.name) == &renaming;
    };
    if (!std::ranges::any_of(table.named, is_meant) &&
        !(table.has_header && std::ranges::any_of(table.listed, is_meant))) {
      refuse("--columns names {}, but it has no such column", excerpt(renaming.name));
    }
  }
}

// As SAHI's image_id, which is null in every row. A text's class is not among them, since its rows
// may lack another cell, and have the class in that one's place.
bool is_absent(const Table& table, const Role& role) {
  return role.meaning &&
         (tells_image(role.meaning->field) || (role.is(Field::label) && !table.has_header)) &&
         is_empty_column(table, role);
}

// `is_told` if the user or a list of words has named the column.
void settle_certainty(Role& role, bool is_told, bool has_list) {
  if (is_told) {
    if (!role.meaning) role.meaning = {Field::other_shape, Certainty::plain};
    role.meaning->certainty = role.position ? Certainty::plain : Certainty::stated;
  } else if (has_list && role.meaning && is_coordinate(role.meaning->field)) {
    // When a list holds the box, a separate `width` is not the box's.
    role.meaning->certainty = Certainty::hint;
  }
}

// Every column that is not to be ignored.
std::vector<Role> candidates_in(const Table& table, const Roles& roles) {
  std::vector<Role> all;
  const auto add = [&](const Column& column, std::optional<std::size_t> position, bool has_name) {
    const auto* renaming = has_name ? roles.given.renaming_of(column.name) : nullptr;
    Role role{&column, column.name, std::nullopt, renaming == nullptr ? position : std::nullopt};
    if (role.position) role.word = roles.listed_words[*position];
    if (renaming != nullptr) role.word = renaming->word;
    const bool is_told = renaming != nullptr || role.position;
    if (is_told && role.word == kIgnored) return;
    role.meaning = meaning_of(role.word);
    if (!is_told && is_absent(table, role)) return;
    settle_certainty(role, is_told, !roles.listed_words.empty());
    all.push_back(std::move(role));
  };
  for (std::size_t i = 0; i < table.listed.size(); ++i) {
    add(table.listed[i], roles.listed_words.empty() ? std::nullopt : std::optional(i),
        table.has_header);
  }
  for (const Column& column : table.named) add(column, std::nullopt, true);
  return all;
}

bool adds_to_a_key(const Role& role) {
  return role.is_stated() && (role.is(Field::label) || tells_image(role.meaning->field));
}

// Gives out the columns, each at most once.
class Assignment {
 public:
  Assignment(std::vector<Role> candidates, const Roles& roles)
      : candidates_(std::move(candidates)), is_taken_(candidates_.size()), roles_(roles) {
    for (const Role& role : candidates_) {
      claims_.add(role.word, adds_to_a_key(role) ? std::nullopt : role.meaning);
      // When a list holds the box, a separate `z` or `start` is no part of it.
      const bool may_be_in_shape = roles.listed_words.empty() || role.position || role.is_stated();
      words_.push_back(may_be_in_shape ? role.word : "");
    }
  }

  const Claims& claims() const { return claims_; }
  const Cells& words() const { return words_; }

  bool has_stated(const std::vector<std::size_t>& indices) const {
    return std::ranges::any_of(indices, [&](std::size_t i) { return candidates_[i].is_stated(); });
  }

  std::optional<Role> take(Field field) {
    const std::vector<std::size_t> twins = claims_.surest(field);
    if (twins.empty()) return std::nullopt;
    require_none_from_elsewhere(twins, field);
    return take_one_of(twins);
  }

  Role take_one_of(std::vector<std::size_t> twins) {
    if (has_stated(twins))
      std::erase_if(twins, [&](std::size_t index) { return !candidates_[index].is_stated(); });
    if (twins.size() > 1) {
      const Role& first = candidates_[twins[0]];
      const Role& second = candidates_[twins[1]];
      refuse("the column {} has a twin with the same meaning, {}; give {} or {}",
             excerpt(first.name()), excerpt(second.name()), roles_.flag_with({{second, kIgnored}}),
             roles_.flag_with({{first, kIgnored}}));
    }
    return take_at(twins[0]);
  }

  // Twins may be a number and its name. The numbers are read, and the names checked against them.
  void take_key(Field field, std::vector<Role>& key) {
    const std::vector<std::size_t> twins = claims_.surest(field);
    require_none_from_elsewhere(twins, field);
    const auto numbered = std::ranges::find_if(twins, [&](std::size_t index) {
      return number_at(*candidates_[index].column, 0).has_value();
    });
    if (!twins.empty()) key.push_back(take_at(numbered == twins.end() ? twins[0] : *numbered));
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      const Role& role = candidates_[index];
      if (role.is(field) && role.is_stated()) key.push_back(take_at(index));
    }
  }

  std::vector<Role> rest() const {
    std::vector<Role> left;
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      if (!is_taken_[index]) left.push_back(candidates_[index]);
    }
    return left;
  }

 private:
  Role take_at(std::size_t index) {
    is_taken_[index] = true;
    return candidates_[index];
  }

  // As when --scores is given for a file that has scores.
  void require_none_from_elsewhere(const std::vector<std::size_t>& twins, Field field) const {
    if (twins.size() < 2 || candidates_[twins.back()].column->source.empty()) return;
    refuse("{}: the boxes already have their {} column; give {} to ignore that one",
           candidates_[twins.back()].column->source, name_of(field),
           roles_.flag_with({{candidates_[twins[0]], kIgnored}}));
  }

  std::vector<Role> candidates_;
  std::vector<bool> is_taken_;
  Claims claims_;
  Cells words_;
  const Roles& roles_;
};

[[noreturn]] void refuse_for_lack_of(const std::vector<std::string_view>& missing,
                                     bool has_segments = false) {
  refuse("no column holds {}; name it as in --columns NAME={}{}", fmt::join(missing, ", "),
         missing[0], has_segments ? ", or give --shape segment" : "");
}

[[noreturn]] void refuse_other_shape(BoxShape own, BoxShape named) {
  if (named == BoxShape::rotated) {
    throw NoAngles(fmt::format("it has {}, not rotated boxes; leave out --rotated to read them",
                               names_of(own).plural));
  }
  refuse("it has {}, not {}, which need {}", names_of(own).plural, names_of(named).plural,
         named == BoxShape::mask
             ? "an array [N,H,W] or COCO's run lengths"
             : fmt::format("the columns {}", fmt::join(columns_of(named), ",")));
}

// Nothing for plain and rotated boxes.
std::optional<OutlineMatch> find_outline(const Table& table, const Assignment& assignment,
                                         std::optional<BoxShape> named) {
  if (table.outline == BoxShape::mask) return OutlineMatch{BoxShape::mask, {}};
  const OutlineMatch segment = match_outline(assignment.words(), BoxShape::segment);
  if (!named &&
      (assignment.has_stated(segment.holders[0]) || assignment.has_stated(segment.holders[1])))
    named = BoxShape::segment;
  std::optional<OutlineMatch> own = outline_among(assignment.words(), assignment.claims());
  if (!named || comes_as_boxes(*named) || named == BoxShape::mask) return own;
  OutlineMatch asked = match_outline(assignment.words(), *named);
  if (asked.is_whole()) return asked;
  const bool has_a_shape = own || assignment.claims().missing().empty();
  if (!has_a_shape || asked.missing().size() == 1) refuse_for_lack_of(asked.missing());
  return own;
}

void take_shape(const Table& table, Assignment& assignment, std::optional<BoxShape> named,
                Roles& roles) {
  const std::optional<OutlineMatch> outline = find_outline(table, assignment, named);
  if (const auto missing = assignment.claims().missing(); !outline && !missing.empty())
    refuse_for_lack_of(missing, match_outline(assignment.words(), BoxShape::segment).is_whole());
  if (outline) roles.outline = outline->shape;
  if (named && named != roles.outline && (outline || !comes_as_boxes(*named)))
    refuse_other_shape(roles.outline, *named);
  if (outline) {
    for (const auto& twins : outline->holders) roles.box.push_back(assignment.take_one_of(twins));
    return;
  }
  roles.form = assignment.claims().form();
  for (const Field field : fields_of(roles.form)) roles.box.push_back(*assignment.take(field));
  roles.angle = assignment.take(Field::angle);
  roles.has_lidar_too = !named && match_outline(assignment.words(), BoxShape::lidar).is_whole();
}

}  // namespace

bool is_empty_column(const Table& table, const Role& role) {
  std::size_t row = 0;
  while (row < table.rows && role.column->numbers.empty() && role.column->texts[row].empty()) ++row;
  return row > 0 && row == table.rows;
}

std::string Roles::flag_with(const Changes& changes) const {
  ColumnList list = given;
  for (const auto& [role, word] : changes) {
    if (role.position) {
      if (list.words.empty()) list.words = listed_words;
      list.words[*role.position] = word;
    } else {
      if (const auto* earlier = list.renaming_of(role.column->name)) {
        list.renamings.erase(list.renamings.begin() + (earlier - list.renamings.data()));
      }
      list.renamings.push_back({role.column->name, std::string(word)});
    }
  }
  return list.flag();
}

Roles::Changes Roles::box_as(BoxForm other_form) const {
  Changes changes;
  for (const Field field : fields_of(other_form)) {
    const bool is_corner = other_form == BoxForm::corner_and_size && changes.size() < 2;
    changes.emplace_back(box[changes.size()], name_of(field).substr(0, is_corner ? 1 : 2));
  }
  return changes;
}

Roles::Changes Roles::box_as_it_stands() const {
  if (outline == BoxShape::axis_aligned) return box_as(form);
  Changes changes;
  for (const Role& role : box) changes.emplace_back(role, columns_of(outline)[changes.size()]);
  return changes;
}

Roles roles_in(const Table& table, const ColumnList& given, std::optional<BoxShape> named) {
  Roles roles{.given = given.fitted_to(table.listed.size())};
  if (given.is_dota) roles.given.words = dota_words(table);
  require_renamed_columns(table, given);
  roles.listed_words = listed_words(table, roles.given, named);

  Assignment assignment(candidates_in(table, roles), roles);
  take_shape(table, assignment, named, roles);
  roles.box_is_given = table.box_is_certain || !given.words.empty() ||
                       std::ranges::any_of(roles.box, &Role::is_stated);
  roles.score = assignment.take(Field::score);
  assignment.take_key(Field::label, roles.classes);
  for (const Field field : {Field::image, Field::frame, Field::video}) {
    assignment.take_key(field, roles.images);
  }
  assignment.take_key(Field::model, roles.models);
  std::erase_if(roles.models, [&](const Role& role) { return is_empty_column(table, role); });
  roles.unused = assignment.rest();
  settle_roles(table, named, roles);
  return roles;
}

}  // namespace nms::datasets
