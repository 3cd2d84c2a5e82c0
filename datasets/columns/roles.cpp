#include "datasets/columns/roles.hpp"

#include <algorithm>

#include "datasets/columns/cell_values.hpp"
#include "datasets/columns/ids.hpp"
#include "datasets/columns/suggest_columns.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

bool has_named(const Table& table, Field field) {
  return std::ranges::any_of(
      table.named, [&](const Column& column) { return field_named(column.name) == field; });
}

[[noreturn]] void refuse_for_lack_of_angles(const Table& table) {
  const bool goes_by_name = table.has_header || table.listed.empty();
  throw NoAngles(fmt::format("it has no angles; if a column holds them, name it as in --columns {}",
                             goes_by_name ? "NAME=angle" : kRotatedBox + std::string(",score")));
}

std::optional<std::string_view> usual_list(const Table& table, bool rotated) {
  const std::size_t width = table.listed.size();
  if (table.usual == Usual::unknown) return std::nullopt;
  if (width == 4 && table.usual == Usual::coco) return "x,y,w,h";
  if (width == 4) return has_named(table, Field::angle) ? "cx,cy,w,h" : "x1,y1,x2,y2";
  const bool fifth_is_no_score = table.usual == Usual::coco || has_named(table, Field::score) ||
                                 has_named(table, Field::angle);
  if (width == 5 && fifth_is_no_score) return rotated ? std::optional(kRotatedBox) : std::nullopt;
  if (table.usual != Usual::corners || width < 4 || width > 6) return std::nullopt;
  // Five or six numbers could as well be corners, a score and a class.
  if (rotated) refuse_for_lack_of_angles(table);
  if (!has_score_and_class_last(table)) return std::nullopt;
  return width == 5 ? "x1,y1,x2,y2,score" : "x1,y1,x2,y2,score,class";
}

// Empty if the listed columns go by the header.
Cells listed_words(const Table& table, const ColumnList& given, bool rotated) {
  const std::size_t width = table.listed.size();
  if (given.words.empty()) {
    if (table.has_header || width == 0) return {};
    if (const auto usual = usual_list(table, rotated)) return parse_columns(*usual).words;
    refuse("{}; {}",
           table.shape.empty() ? "found no header that says what the columns hold"
                               : table.shape + ", which does not say what the numbers are",
           suggest_columns(table, given, rotated));
  }
  if (width == 0) refuse("its values go by name, so --columns takes only NAME=WORD, as in x=cx");
  if (width < given.words.size() || (width > given.words.size() && !given.ignores_the_rest)) {
    refuse("{}, but --columns has {}", table.shape, given.words.size());
  }
  Cells words = given.words;
  words.resize(width, std::string(kIgnored));
  return words;
}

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
    if (is_told) role.meaning->certainty = role.position ? Certainty::plain : Certainty::stated;
    // When a list holds the box, a separate `width` is not the box's.
    if (!is_told && !roles.listed_words.empty() && role.meaning &&
        is_coordinate(role.meaning->field)) {
      role.meaning->certainty = Certainty::hint;
    }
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
    }
  }

  const Claims& claims() const { return claims_; }

  std::optional<Role> take(Field field) {
    const std::vector<std::size_t> twins = claims_.surest(field);
    if (twins.empty()) return std::nullopt;
    require_none_from_elsewhere(twins, field);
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
  const Roles& roles_;
};

// A name such as `r` may mean much else, so it is the angle only right after the box.
void take_angle_after_box(Roles& roles) {
  const Column* last = std::ranges::max(roles.box, {}, &Role::column).column;
  const auto next = std::ranges::find(roles.unused, last + 1, &Role::column);
  if (roles.angle || next == roles.unused.end() || !next->is(Field::angle)) return;
  roles.angle = *next;
  roles.unused.erase(next);
}

void require_no_other_shape(const Roles& roles) {
  // In a header such as bb_left,bb_top,...,x,y,z, the z goes with the x that is no part of the box.
  const bool may_have_z =
      roles.form != BoxForm::corners &&
      std::ranges::none_of(roles.unused, [](const Role& role) { return folded(role.word) == "x"; });
  Roles::Changes ignored;
  Cells names;
  for (const Role& role : roles.unused) {
    if (role.is(Field::other_shape) || role.is(Field::x0) || role.is(Field::y0) ||
        (role.is(Field::z) && may_have_z)) {
      ignored.emplace_back(role, kIgnored);
      names.push_back(excerpt(role.name()));
    }
  }
  if (ignored.empty()) return;
  refuse(
      "with {}, the rows are not plain boxes; polygons with four corners and 3D boxes are not "
      "read; if {},{},{},{} alone are the box, give {}",
      fmt::join(names, ", "), roles.box[0].name(), roles.box[1].name(), roles.box[2].name(),
      roles.box[3].name(), roles.flag_with(ignored));
}

// A file's name for each row, beside frames that have several rows, may be that of the box's crop.
void doubt_a_file_for_each_row(const Table& table, Roles& roles) {
  const auto has_repeats = [&](const Role& role) {
    return numbered_cells(*role.column, table.rows).names.size() < table.rows;
  };
  if (roles.images.size() < 2 || !roles.images[0].is(Field::image) ||
      roles.images[0].meaning->certainty != Certainty::loose || has_repeats(roles.images[0]) ||
      !has_repeats(roles.images[1])) {
    return;
  }
  roles.unused.push_back(roles.images[0]);
  roles.images.erase(roles.images.begin());
}

// As supervision writes for detections that have no confidence or no class.
void require_no_empty_column(const Table& table, const Roles& roles) {
  std::vector<Role> needed = roles.classes;
  if (roles.score) needed.push_back(*roles.score);
  for (const Role& role : needed) {
    std::size_t row = 0;
    while (row < table.rows && role.column->numbers.empty() && role.column->texts[row].empty())
      ++row;
    if (row == 0 || row < table.rows) continue;
    refuse("{} has no value in column {}, nor has any other row; give {} to ignore it",
           table.place_of(*role.column, 0), role.name(), roles.flag_with({{role, kIgnored}}));
  }
}

[[noreturn]] void ask_centre_or_corner(const Roles& roles, std::string_view cause) {
  refuse("{}, {} and {} may be the centre or the top left corner; give {} for the centre, or {}",
         cause, excerpt(roles.box[0].name()), excerpt(roles.box[1].name()),
         roles.flag_with(roles.box_as(BoxForm::centre_and_size)),
         roles.flag_with(roles.box_as(BoxForm::corner_and_size)) +
             (roles.angle ? " if the box turns about its centre" : " for the corner"));
}

// Roboflow calls the centre x and y.
void follow_roboflow(const Table& table, Roles& roles) {
  const auto has = [&](std::string_view name) {
    const auto is_called = [&](const Column& column) { return folded(column.name) == name; };
    return std::ranges::any_of(table.listed, is_called) ||
           std::ranges::any_of(table.named, is_called);
  };
  constexpr std::array kFields = {"x", "y", "width", "height", "confidence"};
  if (!std::ranges::all_of(kFields, has) || folded(roles.box[0].name()) != "x") return;
  if (has("detectionid") || (has("class") && has("classid"))) {
    roles.form = BoxForm::centre_and_size;
  } else if (has("class") || has("classname")) {
    ask_centre_or_corner(roles, "as in Roboflow");
  }
}

// Tools turn such a box about its centre or about a corner, and many call the centre x and y.
void require_known_pivot(const Roles& roles) {
  if (roles.form == BoxForm::corner_and_size) ask_centre_or_corner(roles, "beside an angle");
  if (roles.form == BoxForm::corners) {
    refuse(
        "an angle beside corners leaves the pivot open; give {} if the box turns about its centre",
        roles.flag_with(roles.box_as(BoxForm::corners)));
  }
}

void require_no_rotated_box(const Table& table, const Roles& roles) {
  std::size_t row = 0;
  while (row < table.rows && number_at(*roles.angle->column, row) == 0) ++row;
  if (row == table.rows) return;
  Roles::Changes changes = roles.box[0].position ? roles.box_as(roles.form) : Roles::Changes();
  changes.emplace_back(*roles.angle, kIgnored);
  refuse("{} makes the boxes rotated; give --rotated, or {} to ignore it",
         excerpt(roles.angle->name()), roles.flag_with(changes));
}

}  // namespace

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

Roles roles_in(const Table& table, const ColumnList& given, bool rotated) {
  Roles roles{.given = given.fitted_to(table.listed.size())};
  require_renamed_columns(table, given);
  roles.listed_words = listed_words(table, roles.given, rotated);

  Assignment assignment(candidates_in(table, roles), roles);
  if (const auto missing = assignment.claims().missing(); !missing.empty()) {
    refuse("no column holds {}; name it as in --columns NAME={}", fmt::join(missing, ", "),
           missing[0]);
  }
  roles.form = assignment.claims().form();
  for (const Field field : fields_of(roles.form)) roles.box.push_back(*assignment.take(field));
  roles.box_is_given = table.box_is_certain || !given.words.empty() ||
                       std::ranges::any_of(roles.box, &Role::is_stated);
  roles.score = assignment.take(Field::score);
  roles.angle = assignment.take(Field::angle);
  assignment.take_key(Field::label, roles.classes);
  for (const Field field : {Field::image, Field::frame, Field::video}) {
    assignment.take_key(field, roles.images);
  }
  roles.unused = assignment.rest();

  require_no_other_shape(roles);
  require_no_empty_column(table, roles);
  doubt_a_file_for_each_row(table, roles);
  take_angle_after_box(roles);
  if (!roles.box_is_given) follow_roboflow(table, roles);
  if (rotated && !roles.angle && table.rows > 0) refuse_for_lack_of_angles(table);
  if (rotated && roles.angle && !roles.box_is_given) require_known_pivot(roles);
  if (!rotated && roles.angle) {
    require_no_rotated_box(table, roles);
    roles.angle.reset();
  }
  return roles;
}

}  // namespace nms::datasets
