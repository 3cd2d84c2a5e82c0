#include "harness/cli/read_options.hpp"

#include <fmt/format.h>

namespace nms::harness {
namespace {

using datasets::heads_by_name;

std::string fault_in_columns(const std::string& list) {
  try {
    datasets::parse_columns(list);
    return "";
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

}  // namespace

void add_read_options(CLI::App& command, datasets::ReadOptions& options) {
  constexpr const char* kGroup = "Reading a file";
  CLI::Option* columns =
      command
          .add_option(
              "--columns", options.columns,
              "What each column holds: x1,y1,x2,y2 or x,y,w,h or cx,cy,w,h[,angle], and score, "
              "class, image, or _ to ignore it; or the preset yolo, mot or kitti; and for a column "
              "with a name, NAME=WORD, as in camera=image")
          ->check(fault_in_columns)
          ->type_name("LIST")
          ->group(kGroup);
  for (const auto& [noun, file] : {std::pair{"scores", &options.scores},
                                   {"classes", &options.classes},
                                   {"images", &options.images}}) {
    command
        .add_option(fmt::format("--{}", noun), *file,
                    fmt::format("The boxes' {}, as an .npy array or text", noun))
        ->type_name("FILE")
        ->group(kGroup);
  }
  command
      .add_option_function<std::string>(
          "--head",
          [&options](const std::string& name) { options.head = heads_by_name().at(name); },
          "The array is a raw YOLO head: [B,A,5+C], [B,4+C,A] or [B,A,4+C], in that order")
      ->check(CLI::IsMember(heads_by_name()))
      ->excludes(columns)
      ->group(kGroup);
  command
      .add_flag("--multi-label", options.multi_label,
                "Give a head a row for each class of an anchor, not only for its best")
      ->excludes(columns)
      ->group(kGroup);
}

std::string reading_key(const datasets::ReadOptions& options) {
  if (options == datasets::ReadOptions{.expects_flipped = options.expects_flipped}) return "";
  return fmt::format("\n{}\n{}\n{}\n{}\n{}\n{}", options.columns.value_or(""),
                     options.head ? static_cast<int>(*options.head) : -1, options.multi_label,
                     options.scores.value_or(""), options.classes.value_or(""),
                     options.images.value_or(""));
}

}  // namespace nms::harness
