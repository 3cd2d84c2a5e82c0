// What a user may say about a file that the file does not say itself. docs/data.md explains each.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/columns/column_list.hpp"

namespace nms::datasets {

inline constexpr std::string_view kStandardInput = "-";

// [B,4+C,A], [B,A,4+C] and [B,A,5+C].
enum class Head { yolov8, yolov8_transposed, yolov5 };

inline const std::map<std::string, Head>& heads_by_name() {
  static const std::map<std::string, Head> heads = {{"yolov5", Head::yolov5},
                                                    {"yolov8", Head::yolov8},
                                                    {"yolov8-transposed", Head::yolov8_transposed}};
  return heads;
}

struct ReadOptions {
  std::optional<std::string> columns{};
  std::optional<Head> head{};
  bool multi_label = false;

  // Files with one value for each box.
  std::optional<std::string> scores{};
  std::optional<std::string> classes{};
  std::optional<std::string> images{};

  // Requires angles, and gives boxes as cx, cy, w and h. Otherwise a set never has angles.
  bool rotated = false;

  // The user has said what becomes of flipped boxes, so many of them are no sign of a misreading.
  bool expects_flipped = false;

  bool operator==(const ReadOptions&) const = default;

  ColumnList column_list() const { return columns ? parse_columns(*columns) : ColumnList(); }

  std::vector<std::string> side_files() const {
    std::vector<std::string> files;
    for (const auto& file : {scores, classes, images}) {
      if (file) files.push_back(*file);
    }
    return files;
  }
};

}  // namespace nms::datasets
