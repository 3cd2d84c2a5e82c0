#include "reports/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>
#include <tuple>

namespace nms::reports {
namespace {

namespace fs = std::filesystem;

// While it lives, signals to this thread wait.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// A new file beside the target, since a rename is atomic only within a file system. Where the file
// system allows, it has no name until it is complete, so that not even SIGKILL leaves it behind.
class Draft {
 public:
  explicit Draft(const fs::path& path)
      : name_(path.string()),
        target_(fs::weakly_canonical(fs::absolute(path))),
        draft_(target_.parent_path() / (".nms-bench-" + std::to_string(std::random_device()()))) {
    constexpr mode_t kNewFileMode = 0666;  // Less the umask.
    if (access(kOpenFiles, F_OK) == 0) {
      file_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
    }
    if (file_ >= 0) return;
    while_named_.emplace();
    file_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
    require(file_ >= 0);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    close(file_);
    std::remove(draft_.c_str());
  }

  void commit(std::string_view contents) {
    take_over_mode();
    while (!contents.empty()) {
      const ssize_t written = write(file_, contents.data(), contents.size());
      require(written >= 0 || errno == EINTR);
      if (written > 0) contents.remove_prefix(written);
    }
    require(fsync(file_) == 0);
    if (!while_named_) {
      while_named_.emplace();
      const std::string handle = kOpenFiles + std::to_string(file_);
      require(linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    }
    require(std::rename(draft_.c_str(), target_.c_str()) == 0);
  }

 private:
  static constexpr const char* kOpenFiles = "/proc/self/fd/";

  // Only root may give a file away, and some file systems have no modes, so each step may fail.
  void take_over_mode() const {
    struct stat old {};
    if (stat(target_.c_str(), &old) != 0) return;
    if (fchown(file_, old.st_uid, old.st_gid) != 0) {
      std::ignore = fchown(file_, geteuid(), old.st_gid);
    }
    fchmod(file_, old.st_mode & ALLPERMS);
  }

  void require(bool succeeded) const {
    if (!succeeded)
      throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
  }

  std::string name_;
  fs::path target_;
  fs::path draft_;
  int file_ = -1;
  std::optional<SignalsHeld> while_named_;
};

}  // namespace

void require_writable(const fs::path& path) {
  try {
    if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
      throw std::invalid_argument("cannot write " + path.string() + ": not a regular file");
    }
    // A rename would replace it regardless.
    if (fs::exists(path) && access(path.c_str(), W_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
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
