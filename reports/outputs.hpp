// Which existing files an output may replace: only an earlier output of the same kind, and never a
// complete report with a partial one.
#pragma once

#include <filesystem>

#include "reports/report.hpp"

namespace nms::reports {

enum class OutputKind {
  json,
  csv,
  benchmark_json,
  html,
  markdown,
  junit,
  drawing,
  overlay,
  box_set,
  kept_rows,
  suite,
  libraries_page,
};

// Throws std::invalid_argument, naming --force, if a file is there that is neither empty nor of
// this kind.
void require_replaceable(const std::filesystem::path& path, OutputKind kind);

// Where the results of an unfinished run go: `path` itself while nothing is there to lose, and
// otherwise PATH.partial.
std::filesystem::path place_for_partial(const std::filesystem::path& path);

// Throws std::invalid_argument, naming --force, if the report is partial and the one at `path` is
// complete.
void require_no_loss(const Report& report, const std::filesystem::path& path);

}  // namespace nms::reports
