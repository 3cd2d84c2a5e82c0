// Python functions in the harness's contest. Reports cross as their JSON.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "algorithms/registry.hpp"
#include "harness/boxes/axis_aligned.hpp"
#include "harness/boxes/contenders.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/checking/listing.hpp"
#include "harness/cli/files.hpp"
#include "harness/contest.hpp"
#include "harness/diagnosis/test_case.hpp"
#include "harness/machine.hpp"
#include "python/core/arguments.hpp"
#include "python/core/module.hpp"
#include "python/core/sets.hpp"
#include "reports/atomic_file.hpp"
#include "reports/json.hpp"
#include "reports/speedups.hpp"
#include "reports/table.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;
using namespace harness;

// What a peer's answer is held against.
struct Expectation {
  Rows ranked;
  Rows right;
  std::function<std::optional<std::string>(const CallAnswer&)> fault_in;
  std::optional<Rows> greedy{};  // Under another rule.

  void assess(const Rows& rows, reports::Answer& answer) const {
    if (greedy) answer.against_greedy = difference_between(rows, *greedy);
  }
};

template <class T>
Expectation expectation_for(const datasets::BoxSet<T>& set, const Rule& rule) {
  const Rows right = suppress(set.view(), rule);
  const auto fault_in = [&set, rule](const CallAnswer& answer) {
    return fault_in_listing(set, rule, answer);
  };
  if (rule.variant.is_plain_greedy()) {
    return {ranked_rows(test_case_of(set, rule)), right, fault_in};
  }
  return {right, right, fault_in, suppress(axis_aligned(set, rule).view(), {rule.iou_threshold})};
}

template <class T>
Assess<T> assessor_for(const datasets::BoxSet<T>& /*set*/, const Expectation& expected) {
  return [&](const Scored<T>& scored, reports::Answer& answer) {
    expected.assess(scored.rows, answer);
  };
}

// An Entrant of _contest.py, as a contender.
class Entrant {
 public:
  // `interruption` takes an exception that must end the whole contest, such as Ctrl-C.
  Entrant(nb::handle entrant, const Expectation& expected, std::exception_ptr& interruption)
      : entrant_(entrant), expected_(&expected), interruption_(&interruption) {}

  Contender contender() {
    const bool is_on_gpu =
        nb::cast<std::string_view>(entrant_.attr("library").attr("device")) == "cuda";
    return {nb::cast<std::string>(entrant_.attr("name")), is_on_gpu ? Device::cuda : Device::cpu,
            [this] { return prepare(); }};
  }

  std::optional<reports::Difference> differs() const { return differs_; }

 private:
  // The host's backend serves on a GPU too, since the library does its own waiting.
  Trial prepare() {
    guarded([&] {
      runs_ = nb::cast<std::vector<nb::callable>>(entrant_.attr("prepare")());
      synchronise_ = entrant_.attr("library").attr("synchronise");
    });
    return {.backend = make_backend(Device::cpu),
            .call = [this] { guarded([&] { call(); }); },
            .check = [this] { return judge(); },
            .make_ready =
                [this] {
                  outputs_.clear();  // Freeing the last answer is not part of a call.
                  guarded([&] { entrant_.attr("make_ready")(); });
                }};
  }

  void call() {
    for (const nb::callable& run : runs_) outputs_.push_back(run());
    synchronise_();
  }

  std::vector<CallAnswer> latest_answers() {
    using Lists = std::vector<std::tuple<Rows, Rows, std::vector<double>>>;
    const std::vector latest(outputs_.end() - std::ssize(runs_), outputs_.end());
    Lists lists;
    guarded([&] { lists = nb::cast<Lists>(entrant_.attr("answers")(latest)); });
    std::vector<CallAnswer> answers;
    for (auto& [given, kept, scores] : lists) {
      answers.push_back({std::move(given), std::move(kept), std::move(scores)});
    }
    return answers;
  }

  void judge_order_and_scores(std::vector<CallAnswer> answers) {
    if (differs_ || answers == last_judged_) return;
    for (const CallAnswer& answer : answers) {
      if (const std::optional<std::string> fault = expected_->fault_in(answer)) {
        differs_ = reports::Difference{.detail = *fault};
        return;
      }
    }
    last_judged_ = std::move(answers);
  }

  reports::Answer judge() {
    std::vector<CallAnswer> answers = latest_answers();
    Rows rows;
    for (const CallAnswer& one : answers) {
      for (const std::int32_t place : one.kept) rows.push_back(one.given[place]);
    }
    sort_by_rank(expected_->ranked, rows);
    if (rows != expected_->right) differs_ = difference_between(rows, expected_->right);
    judge_order_and_scores(std::move(answers));
    reports::Answer answer{std::ssize(rows), answer_sha256(rows)};
    expected_->assess(rows, answer);
    return answer;
  }

  template <class Step>
  void guarded(Step step) {
    if (*interruption_) throw std::runtime_error("interrupted");
    try {
      step();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) *interruption_ = std::current_exception();
      throw std::runtime_error(nb::cast<std::string>(entrant_.attr("describe")(error.value())));
    }
  }

  nb::handle entrant_;
  const Expectation* expected_;
  std::exception_ptr* interruption_;
  std::vector<nb::callable> runs_;
  nb::object synchronise_;
  std::vector<nb::object> outputs_;
  std::vector<CallAnswer> last_judged_;  // A replay is slow, and most calls repeat their answer.
  std::optional<reports::Difference> differs_;
};

std::vector<Algorithm> methods_named(const std::vector<std::string>& names) {
  std::vector<Algorithm> methods;
  methods.reserve(names.size());
  for (const std::string& name : names) methods.push_back(find_algorithm(name));
  return methods;
}

void validate_run(nb::handle iou, nb::handle rule, const std::vector<std::string>& names) {
  validate(Rule{.iou_threshold = number_of("iou_threshold", iou),
                .variant = find_rule(text_of("rule", rule))});
  methods_named(names);
}

// A report that holds only the results: the entrants' in order, then the algorithms'. With
// neither, one skipped result that states the task.
std::string contest(const nb::bytes& dataset, nb::handle kind, const nb::tuple& columns, double iou,
                    std::string_view rule, const nb::list& given,
                    const std::vector<std::string>& names, int samples, double seconds) {
  const BoxOptions options{.rule = {.iou_threshold = iou, .variant = find_rule(rule)}};
  const std::vector<Algorithm> methods = methods_named(names);
  const auto run = [&](const auto& set) -> std::vector<reports::Result> {
    const reports::Task task = box_task({dataset.c_str(), dataset.size()}, set, options);
    if (given.size() + methods.size() == 0) return {{task}};
    const Expectation expected = expectation_for(set, options.rule);
    std::exception_ptr interruption;
    std::vector<Entrant> entrants;
    for (const nb::handle entrant : given) entrants.emplace_back(entrant, expected, interruption);
    std::vector<Contender> contenders =
        box_contenders(methods, set, options, assessor_for(set, expected));
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      contenders.insert(contenders.begin() + i, entrants[i].contender());
    }
    Sampler sampler({samples, seconds});
    std::vector<reports::Result> results = run_contest(task, contenders, sampler);
    if (interruption) std::rethrow_exception(interruption);
    for (std::size_t i = 0; i < entrants.size(); ++i)
      results[i].peer.differs = entrants[i].differs();
    return results;
  };
  return reports::to_json_text({.results = std::visit(run, host_set(kind, columns))});
}

}  // namespace

void define_timing(nb::module_& module) {
  using namespace reports;
  using Path = std::filesystem::path;
  define_open(module, "validate", validate_run);
  module.def("contest", contest);
  module.def("empty_report",
             [](bool with_gpu) { return to_json_text(empty_report(describe_machine(with_gpu))); });
  module.def("read_report", [](const Path& path) { return to_json_text(read_report(path)); });
  module.def("require_safe_output",
             [](const Path& path, const std::vector<Path>& inputs, bool force) {
               require_safe_outputs({{path.string(), OutputKind::json}},
                                    {inputs.begin(), inputs.end()}, force);
             });
  module.def("place_for_partial", place_for_partial);
  module.def("write_report", [](const Path& path, std::string_view text, bool force) {
    const Report report = from_json_text(text);
    if (!force) {
      require_replaceable(path, OutputKind::json);
      require_no_loss(report, path);
    }
    write_atomically(path, to_json_text(report));
  });
  module.def("table", [](std::string_view text) { return to_table(from_json_text(text)); });
  module.def("speedups", [](std::string_view ours, const std::vector<std::string>& names,
                            std::string_view others) {
    return to_speedups(from_json_text(ours), names, from_json_text(others));
  });
}

}  // namespace nms::python
