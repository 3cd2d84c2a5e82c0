// The harness's only handle on an implementation of box NMS: a built-in method, a plug-in, a
// program, a Python function or another library.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/boxes/problem.hpp"
#include "harness/trial.hpp"

namespace nms::harness {

struct HeadProblem;

struct Reply {
  enum class Kind { answer, skipped, error, garbled, crash, hang };

  Kind kind = Kind::answer;
  Answer answer{};
  std::string cause{};  // Why there is no answer, such as "exited with status 1".

  bool answered() const { return kind == Kind::answer; }
};

class Contestant {
 public:
  enum class Kind {
    method,    // Built in, or a plug-in.
    program,   // It is started for each call, so it cannot be timed.
    function,  // The user's own, in Python.
    library,   // Someone else's, in Python. Its faults do not fail a run.
  };

  // start() may fill in more of them.
  struct Traits {
    std::string name;
    Kind kind = Kind::method;
    Device device = Device::cpu;
    std::optional<bool> has_classes{};  // If unset, conform finds out by probing.
    std::optional<bool> has_images{};
    bool has_limits = false;            // Whether each call can bring its own filters and caps.
    std::optional<reports::Gpu> gpu{};  // As its own library describes it.
    bool may_take_heads = false;
  };

  explicit Contestant(Traits given) : traits(std::move(given)) {}
  virtual ~Contestant() = default;

  // Why it never follows this variant, in words that follow its name.
  virtual std::optional<std::string> refusal(const Variant& /*variant*/) const { return {}; }

  // Loads it. Returns why it cannot answer under this rule here. Throws std::invalid_argument if
  // the user has named something that does not exist.
  virtual std::optional<std::string> start(const Rule& /*rule*/) { return {}; }

  // One call, which may take `seconds`. The answer is not judged.
  virtual Reply ask(const TestCase& test_case, double seconds) = 0;

  // Makes the input resident, for a contest. The problem outlives the trial.
  virtual Trial prepare(const AnyProblem& /*problem*/) { throw Skipped("cannot be timed"); }
  virtual Trial prepare_head(const HeadProblem& /*problem*/) { throw Skipped("takes no head"); }

  // What the result of the latest trial says of an implementation in Python.
  virtual reports::Peer peer() const { return {}; }

  bool is_in_python() const {
    return traits.kind == Kind::function || traits.kind == Kind::library;
  }

  Traits traits;
};

using Contestants = std::vector<std::shared_ptr<Contestant>>;

}  // namespace nms::harness
