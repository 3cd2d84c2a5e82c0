#pragma once

#include <filesystem>
#include <string_view>

namespace nms::reports {

// Throws std::invalid_argument if write_atomically could not create the file, so that a mistyped
// path is found before a long run.
void require_writable(const std::filesystem::path& path);

// A reader sees the old contents or the new, never a part. Throws std::system_error.
void write_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace nms::reports
