#pragma once

#include <filesystem>
#include <string_view>

namespace nms::reports {

// Throws std::invalid_argument if the file is write-protected or write_atomically could not create
// it, so that a mistyped path is found before a long run.
void require_writable(const std::filesystem::path& path);

// A reader sees the old contents or the new, never a part, and a signal leaves no stray file. A
// replaced file keeps its mode. Throws std::system_error.
void write_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace nms::reports
