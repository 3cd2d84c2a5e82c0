// Runs a solver in a forked worker process, which is restarted after any call that gives no answer.
#include <unistd.h>

#include <cstring>
#include <memory>
#include <stdexcept>

#include "harness/conformance/child.hpp"
#include "harness/trial.hpp"

namespace nms::harness {
namespace {

constexpr double kSecondsToLoad = 60;

// Parent and worker are the same binary, so structs are sent as raw bytes.
struct RequestHead {
  Shape shape;
  Rule rule;
  FloatType type;
  std::optional<ClassShift> shift;
};
static_assert(std::is_trivially_copyable_v<RequestHead>);

struct ReplyHead {
  Reply::Kind kind;
  std::size_t rows;
  std::size_t letters;

  std::size_t size() const { return sizeof(ReplyHead) + rows * sizeof(std::int32_t) + letters; }
};

template <class Head, class... Arrays>
std::string packed(const Head& head, const Arrays&... arrays) {
  std::string bytes(reinterpret_cast<const char*>(&head), sizeof head);
  (bytes.append(reinterpret_cast<const char*>(arrays.data()), std::span(arrays).size_bytes()), ...);
  return bytes;
}

template <class Item, class Move>
void transfer(std::span<Item> items, Move move) {
  auto* at = reinterpret_cast<char*>(items.data());
  for (std::size_t left = items.size_bytes(); left > 0;) {
    const ssize_t moved = move(at, left);
    if (moved <= 0) _exit(1);
    at += moved;
    left -= moved;
  }
}

TestCase receive_test_case(int from) {
  const auto take = [&](auto& array, std::size_t count) {
    array.resize(count);
    transfer(std::span(array), [&](char* at, std::size_t size) { return read(from, at, size); });
  };
  std::vector<RequestHead> head;
  take(head, 1);
  const auto& [shape, rule, type, shift] = head[0];
  TestCase test_case{{}, rule, type, shift};
  take(test_case.set.boxes, shape.count);
  take(test_case.set.scores, shape.count);
  take(test_case.set.classes, shape.has_classes ? shape.count : 0);
  take(test_case.set.images, shape.has_images ? shape.count : 0);
  return test_case;
}

void send_outcome(int to, const std::function<Reply()>& work) {
  Reply reply;
  try {
    reply = work();
  } catch (const Skipped& skip) {
    reply = {Reply::Kind::skipped, {}, skip.what()};
  } catch (const std::exception& error) {
    reply = {Reply::Kind::error, {}, error.what()};
  }
  std::string bytes =
      packed(ReplyHead{reply.kind, reply.rows.size(), reply.cause.size()}, reply.rows, reply.cause);
  transfer(std::span(bytes), [&](char* at, std::size_t size) { return write(to, at, size); });
}

// The first reply carries the solver's capabilities in `rows` and its name in `cause`.
void serve(const std::function<Solver()>& load, int requests, int replies) {
  Solver solver;
  send_outcome(replies, [&] {
    solver = load();
    return Reply{Reply::Kind::answer,
                 {solver.has_classes, solver.has_images, solver.has_limits},
                 solver.name};
  });
  while (true) {
    const TestCase test_case = receive_test_case(requests);
    send_outcome(replies, [&] { return Reply{.rows = solver.solve(test_case)}; });
  }
}

class Worker {
 public:
  explicit Worker(std::function<Solver()> load) : load_(std::move(load)) {}

  Reply start() {
    child_.emplace([&](int requests, int replies) { serve(load_, requests, replies); });
    return exchange("", kSecondsToLoad);
  }

  Reply ask(const TestCase& test_case, double seconds) {
    if (!child_) {
      if (Reply greeting = start(); !greeting.answered()) return greeting;
    }
    const datasets::BoxSet<double>& set = test_case.set;
    const RequestHead head{set.view().shape(), test_case.rule, test_case.type, test_case.shift};
    Reply reply = exchange(packed(head, set.boxes, set.scores, set.classes, set.images), seconds);
    if (reply.kind == Reply::Kind::error) reply.cause = "failed: " + reply.cause;
    return reply;
  }

 private:
  Reply exchange(const std::string& request, double seconds) {
    std::string bytes;
    ReplyHead head{};
    const auto is_whole = [&] {
      if (bytes.size() >= sizeof head) std::memcpy(&head, bytes.data(), sizeof head);
      return bytes.size() >= head.size();
    };
    const Child::End end = child_->exchange(request, bytes, is_whole, seconds);
    Reply reply = child_->failure_reply(end, seconds);
    if (end == Child::End::replied) {
      reply = {head.kind, Rows(head.rows), bytes.substr(head.size() - head.letters)};
      std::copy_n(bytes.data() + sizeof head, head.rows * sizeof(std::int32_t),
                  reinterpret_cast<char*>(reply.rows.data()));
    }
    if (!reply.answered()) child_.reset();  // CUDA errors are sticky.
    return reply;
  }

  std::function<Solver()> load_;
  std::optional<Child> child_;
};

}  // namespace

Implementation isolated_implementation(const std::function<Solver()>& load) {
  const auto worker = std::make_shared<Worker>(load);
  const Reply greeting = worker->start();
  if (!greeting.answered()) {
    throw std::invalid_argument(greeting.kind == Reply::Kind::error
                                    ? greeting.cause
                                    : "while loading, it " + greeting.cause);
  }
  return {
      greeting.cause,
      [=](const TestCase& test_case, double seconds) { return worker->ask(test_case, seconds); },
      greeting.rows.at(0) != 0, greeting.rows.at(1) != 0, greeting.rows.at(2) != 0};
}

}  // namespace nms::harness
