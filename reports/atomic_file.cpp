#include "reports/atomic_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>

namespace nms::reports {
namespace {

namespace fs = std::filesystem;

// A new file beside the target, since a rename is atomic only within a file system.
class Draft {
 public:
  explicit Draft(const fs::path& path)
      : name_(path.string()),
        target_(fs::weakly_canonical(fs::absolute(path))),
        draft_(target_.parent_path() / (".nms-bench-" + std::to_string(std::random_device()()))),
        file_(std::fopen(draft_.c_str(), "wx"), [](std::FILE* file) { return std::fclose(file); }) {
    require(file_ != nullptr);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { std::remove(draft_.c_str()); }

  void commit(std::string_view contents) {
    require(std::fwrite(contents.data(), 1, contents.size(), file_.get()) == contents.size());
    require(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
    require(std::rename(draft_.c_str(), target_.c_str()) == 0);
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded)
      throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
  }

  std::string name_;
  fs::path target_;
  fs::path draft_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace

void require_writable(const fs::path& path) {
  try {
    if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
      throw std::invalid_argument("cannot write " + path.string() + ": not a regular file");
    }
    const Draft draft(path);
  } catch (const std::system_error& error) {
    throw std::invalid_argument(error.what());
  }
}

void write_atomically(const fs::path& path, std::string_view contents) {
  Draft(path).commit(contents);
}

}  // namespace nms::reports
