#include "datasets/columns/settle_roles.hpp"

#include <algorithm>

#include "datasets/columns/cell_values.hpp"
#include "datasets/columns/ids.hpp"
#include "datasets/columns/listed_words.hpp"
#include "datasets/columns/outline_names.hpp"
#include "datasets/input_error.hpp"
#include "datasets/shape_names.hpp"

namespace nms::datasets {
namespace {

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
  Cells own;
  for (const Role& role : roles.box) own.push_back(role.name());
  refuse(
      "with {}, the rows are not {}; a polygon has four corners, x1,y1 to x4,y4, and a 3D box has "
      "x1,y1,z1,x2,y2,z2 or x,y,z,l,w,h,yaw; if {} alone are the shape, give {}",
      fmt::join(names, ", "), names_of(roles.outline).plural, fmt::join(own, ","),
      roles.flag_with(ignored));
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
    if (!is_empty_column(table, role)) continue;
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

bool is_all_zero(const Table& table, const Role& role) {
  std::size_t row = 0;
  while (row < table.rows && number_at(*role.column, row) == 0) ++row;
  return row == table.rows;
}

void require_no_rotated_box(const Table& table, const Roles& roles) {
  if (is_all_zero(table, *roles.angle)) return;
  Roles::Changes changes = roles.box[0].position ? roles.box_as(roles.form) : Roles::Changes();
  changes.emplace_back(*roles.angle, kIgnored);
  refuse("{} makes the boxes rotated; give --rotated, or {} to ignore it",
         excerpt(roles.angle->name()), roles.flag_with(changes));
}

void settle_box(const Table& table, bool rotated, Roles& roles) {
  take_angle_after_box(roles);
  if (!roles.box_is_given) follow_roboflow(table, roles);
  if (rotated && !roles.angle && table.rows > 0) refuse_for_lack_of_angles(table);
  if (rotated && roles.angle && !roles.box_is_given) require_known_pivot(roles);
  if (!rotated && roles.angle) {
    require_no_rotated_box(table, roles);
    roles.angle.reset();
  }
}

void settle_outline(const Table& table, Roles& roles) {
  // The same ends in another unit, such as start_frame beside start_time, tell no images apart.
  std::erase_if(roles.unused, [&](const Role& role) {
    return roles.outline == BoxShape::segment && names_a_number_of(role.word, BoxShape::segment);
  });
  if (roles.outline != BoxShape::box_3d) return;
  for (const Role& role : roles.unused) {
    if (!role.is(Field::angle) || is_all_zero(table, role)) continue;
    refuse("{} would turn the 3D boxes, which then need x,y,z,l,w,h,yaw; give {} to ignore it",
           excerpt(role.name()), roles.flag_with({{role, kIgnored}}));
  }
}

}  // namespace

void settle_roles(const Table& table, std::optional<BoxShape> named, Roles& roles) {
  const BoxShape shape = roles.outline;
  if (shape == BoxShape::axis_aligned || shape == BoxShape::polygon || shape == BoxShape::box_3d)
    require_no_other_shape(roles);
  require_no_empty_column(table, roles);
  doubt_a_file_for_each_row(table, roles);
  if (shape == BoxShape::axis_aligned) {
    settle_box(table, named == BoxShape::rotated, roles);
  } else {
    settle_outline(table, roles);
  }
}

}  // namespace nms::datasets
