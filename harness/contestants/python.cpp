#include "harness/contestants/python.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datasets/input_error.hpp"
#include "harness/contestants/python_head_trial.hpp"
#include "harness/contestants/python_trial.hpp"

namespace nms::harness {
namespace {

constexpr std::string_view kFunctionPrefix = "python:";

class PythonContestant final : public Contestant {
 public:
  PythonContestant(Traits given, Worker::Message opening, const PythonOptions& options,
                   Serve serve = {}, std::string requirements = "")
      : Contestant(std::move(given)),
        library_(std::move(opening), options, std::move(serve)),
        requirements_(std::move(requirements)) {
    traits.has_images = false;
  }

  std::optional<std::string> start(const Rule& rule) override {
    try {
      library_.open();
    } catch (const NoReply& failure) {
      const bool is_misnamed = failure.kind == Reply::Kind::skipped || !failure.error.empty();
      if (traits.kind == Kind::function && is_misnamed)
        datasets::refuse("{}: {}", traits.name, failure.what());
      return cause_of(failure);
    }
    try {
      const Library::Description description = library_.describe(rule);
      traits.device = description.device;
      traits.gpu = description.gpu;
      traits.has_classes = !description.forms.batched.empty();
      versions_ = description.versions;
      return std::nullopt;
    } catch (const NoReply& failure) {
      return cause_of(failure);
    }
  }

  Reply ask(const TestCase& test_case, double seconds) override {
    try {
      const Forms forms = library_.describe(test_case.rule).forms;
      const bool is_plain = test_case.set.classes.empty() && !forms.plain.empty();
      const Forms::Names& names = is_plain ? forms.plain : forms.batched;
      if (names.empty()) return {Reply::Kind::error, {}, "has no function"};
      const Calls calls(forms, {names[0]}, test_case);
      library_.prepare(names[0], test_case, calls, /*undistorted=*/true);
      library_.time(1, seconds);
      const Rows right = right_answer(test_case);
      const std::vector<Answer> answers = library_.answers(test_case, calls, right);
      return {.answer = calls.is_direct() ? answers.at(0) : calls.merged(answers, right)};
    } catch (const NoReply& failure) {
      const char* const verb = failure.kind == Reply::Kind::skipped ? "it "
                               : failure.error.empty()              ? ""
                                                                    : "failed: ";
      return {failure.kind, {}, verb + cause_of(failure)};
    } catch (const std::invalid_argument& unreadable) {
      return {
          Reply::Kind::garbled, {}, fmt::format("gave no usable answer: {}", unreadable.what())};
    }
  }

  Trial prepare(const AnyProblem& problem) override {
    return new_trial([&] { return python_trial(library_, traits.name, problem, peer_); });
  }

  Trial prepare_head(const HeadProblem& problem) override {
    return new_trial([&] { return python_head_trial(library_, problem, peer_); });
  }

  reports::Peer peer() const override { return peer_; }

 private:
  Trial new_trial(const std::function<Trial()>& make) {
    peer_ = {.versions = versions_};
    try {
      return make();
    } catch (const NoReply& failure) {
      if (failure.kind == Reply::Kind::skipped) throw Skipped(cause_of(failure));
      throw;
    }
  }

  std::string cause_of(const NoReply& failure) const {
    if (failure.error != "absent" || requirements_.empty()) return failure.what();
    return fmt::format("{}; install it with: pip install {}", failure.what(), requirements_);
  }

  Library library_;
  std::string requirements_;
  std::map<std::string, std::string> versions_;
  reports::Peer peer_;
};

template <class Value>
nlohmann::json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::json(*value) : nlohmann::json();
}

}  // namespace

std::shared_ptr<Contestant> python_contestant(const std::string& name,
                                              const PythonOptions& options) {
  using enum Contestant::Kind;
  if (const auto peer = std::ranges::find(peers(), name, &Peer::name); peer != peers().end()) {
    std::string module = peer->library;
    std::ranges::replace(module, '-', '_');
    return std::make_shared<PythonContestant>(
        Contestant::Traits{.name = name,
                           .kind = library,
                           .device = peer->device,
                           .may_take_heads = peer->takes_heads},
        Worker::Message{{{"library", module}, {"device", name_of(peer->device)}}}, options, Serve(),
        peer->requirements);
  }
  if (!name.starts_with(kFunctionPrefix)) return nullptr;
  const std::string target = name.substr(kFunctionPrefix.size());
  const std::size_t colon = target.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == target.size())
    datasets::refuse("'{}' is not python:MODULE:FUNCTION, such as python:my_nms.py:nms", name);
  const nlohmann::json opening = {{"module", target.substr(0, colon)},
                                  {"function", target.substr(colon + 1)},
                                  {"arrays", or_null(options.arrays)},
                                  {"classes", or_null(options.classes)},
                                  {"answer", or_null(options.answer)}};
  return std::make_shared<PythonContestant>(
      Contestant::Traits{.name = name, .kind = function, .may_take_heads = true},
      Worker::Message{opening}, options);
}

std::shared_ptr<Contestant> served_contestant(const std::string& name, Serve serve,
                                              const PythonOptions& options) {
  return std::make_shared<PythonContestant>(Contestant::Traits{name, Contestant::Kind::function},
                                            Worker::Message{}, options, std::move(serve));
}

std::shared_ptr<Contestant> pickled_contestant(const std::string& name, Device device,
                                               std::string pickled, const PythonOptions& options) {
  return std::make_shared<PythonContestant>(
      Contestant::Traits{name, Contestant::Kind::library, device},
      Worker::Message{{}, std::move(pickled)}, options);
}

}  // namespace nms::harness
