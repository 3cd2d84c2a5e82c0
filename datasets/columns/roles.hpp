// What each column of a table is read as, going by its name and by --columns.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "datasets/columns/claims.hpp"
#include "datasets/columns/column_list.hpp"
#include "datasets/columns/table.hpp"

namespace nms::datasets {

struct Role {
  const Column* column;
  std::string word;  // The column's name, or what --columns calls it.
  std::optional<Meaning> meaning;
  std::optional<std::size_t> position{};  // If a list of words named it.

  const std::string& name() const { return position ? word : column->name; }
  bool is(Field field) const { return meaning && meaning->field == field; }
  bool is_stated() const { return meaning && meaning->certainty == Certainty::stated; }
};

// False for a table without rows.
bool is_empty_column(const Table& table, const Role& role);

struct Roles {
  BoxShape outline = BoxShape::axis_aligned;  // That for rotated boxes too, as in a BoxSet.
  BoxForm form = BoxForm::corners;
  std::vector<Role> box{};  // In the order of fields_of(form), or of columns_of(outline).
  bool has_lidar_too = false;
  bool box_is_given = false;  // By the user, who is then not asked about it.
  std::optional<Role> score{};
  std::optional<Role> angle{};
  std::vector<Role> classes{};  // Rows that differ in any of them are of different classes.
  std::vector<Role> images{};   // Likewise.
  std::vector<Role> models{};
  std::vector<Role> unused{};  // Not those that the user said to ignore.

  ColumnList given{};
  Cells listed_words{};  // Given or usual.

  // The whole --columns flag that changes these columns' words and keeps what the user gave.
  using Changes = std::vector<std::pair<Role, std::string_view>>;
  std::string flag_with(const Changes& changes) const;

  // The changes that read the box's four columns in this form.
  Changes box_as(BoxForm other_form) const;
  Changes box_as_it_stands() const;
};

// Refuses a table whose names could mean two things, with the flags that settle it. Refuses
// another shape than the one that the user has named, too.
Roles roles_in(const Table& table, const ColumnList& given, std::optional<BoxShape> named);

}  // namespace nms::datasets
