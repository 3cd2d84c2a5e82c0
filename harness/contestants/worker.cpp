#include "harness/contestants/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

// The build zips the worker's sources, so that the program has them wherever it is copied.
asm(".pushsection .rodata\n"
    "nms_worker_zip: .incbin \"" NMS_WORKER_ZIP
    "\"\n"
    "nms_worker_zip_end:\n.popsection\n");
extern "C" __attribute__((visibility("hidden"))) const char nms_worker_zip[], nms_worker_zip_end[];

namespace nms::harness {
namespace {

using Sizes = std::array<std::uint64_t, 2>;

constexpr int kCannotServe = 77;  // The exit status for a missing interpreter or NumPy.
constexpr const char* kBootstrap = R"(
import sys
sys.path[:] = [sys.argv[1], *filter(None, sys.path)]
try:
    import numpy
except ImportError:
    print(sys.executable, "lacks NumPy; install it with: pip install numpy")
    sys.exit(77)
from nms_bench_worker.server import serve
serve(*map(int, sys.argv[2:]))
)";

// Runs in the child. Python imports the zip from a file in memory, which nobody has to remove.
[[noreturn]] void exec_worker(const PythonOptions& options, int requests, int replies) {
  const int zip = memfd_create("nms-bench-worker", 0);
  // NOLINTNEXTLINE(clang-analyzer-security.PointerSub): the assembler puts both around one array.
  const std::ptrdiff_t size = nms_worker_zip_end - nms_worker_zip;
  for (const int kept : {requests, replies}) fcntl(kept, F_SETFD, 0);
  for (const char* name :
       {"NMS_BENCH_WORKER", "OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "RAYON_NUM"}) {
    setenv(fmt::format("{}_THREADS", name).c_str(), fmt::to_string(options.threads).c_str(), 1);
  }
  // Some libraries build N x N matrices. If memory runs out, this process should go first.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  if (write(zip, nms_worker_zip, size) == size) {
    execlp(options.python.c_str(), options.python.c_str(), "-c", kBootstrap,
           fmt::format("/proc/self/fd/{}", zip).c_str(), fmt::to_string(requests).c_str(),
           fmt::to_string(replies).c_str(), nullptr);
  }
  fmt::print(stderr, "cannot start {}: {}; name a Python with --python", options.python,
             std::strerror(errno));
  _exit(kCannotServe);
}

std::optional<Sizes> sizes_if_whole(const std::string& message) {
  Sizes sizes{};
  if (message.copy(reinterpret_cast<char*>(sizes.data()), sizeof sizes) < sizeof sizes) return {};
  return message.size() - sizeof sizes >= sizes[0] + sizes[1] ? std::optional(sizes) : std::nullopt;
}

}  // namespace

std::string default_python() {
  const char* const named = std::getenv("NMS_BENCH_PYTHON");
  return named != nullptr && *named != 0 ? named : "python3";
}

std::string Worker::exchange(const std::string& request, double seconds) {
  if (!child_)
    child_.emplace([&](int requests, int replies) { exec_worker(options_, requests, replies); });
  std::string reply;
  const auto is_whole = [&] {
    options_.check_interrupt();
    return sizes_if_whole(reply).has_value();
  };
  const Child::End end = child_->exchange(request, reply, is_whole, seconds);
  if (end == Child::End::replied) return reply;
  Reply failure = child_->failure_reply(end, seconds);
  if (child_->has_exited_with(kCannotServe)) {
    failure.kind = Reply::Kind::skipped;
    failure.cause = child_->last_line();
  }
  stop();
  throw NoReply(failure.kind, failure.cause);
}

Worker::Message Worker::ask(const Message& request, double seconds) {
  // A file's name need not be UTF-8.
  const std::string head =
      request.head.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const Sizes sent = {head.size(), request.data.size()};
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(sent.data()), sizeof sent) + head + request.data;
  const std::string received = serve_ ? serve_(bytes) : exchange(bytes, seconds);
  const Sizes sizes = sizes_if_whole(received).value_or(Sizes());
  Message reply{nlohmann::json::parse(received.substr(sizeof sizes, sizes[0])),
                received.substr(sizeof sizes + sizes[0])};
  if (!reply.head.contains("error")) return reply;
  const std::string error = reply.head["error"];
  const bool is_skip = error == "skipped" || error == "absent";
  throw NoReply(is_skip ? Reply::Kind::skipped : Reply::Kind::error, reply.head["reason"], error);
}

}  // namespace nms::harness
