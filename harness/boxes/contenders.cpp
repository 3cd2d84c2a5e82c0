#include "harness/boxes/contenders.hpp"

#include <fmt/format.h>

#include <utility>

#include "algorithms/parameters.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/checking/variant_oracle.hpp"
#include "harness/timing/forecast.hpp"
#include "harness/timing/stopwatch.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

template <class T>
void skip_if_too_slow(const Algorithm& algorithm, const datasets::BoxSet<T>& set,
                      const BoxOptions& options, const std::shared_ptr<Backend>& backend) {
  bool warm = false;
  const auto seconds_at = [&](std::int64_t rows) {
    PreparedCall<T> part(algorithm, set.first(static_cast<std::int32_t>(rows)), options.rule,
                         backend);
    part.set_threads(options.threads);
    const auto seconds = [&] { return wall_us(*backend, [&] { part.call(); }) / 1e6; };
    if (!std::exchange(warm, true)) seconds();
    return seconds();
  };
  if (const auto seconds = forecast_beyond(options.max_call_seconds, set.size(), seconds_at)) {
    throw Skipped(fmt::format("one call would take about {}, above --max-call-seconds ({})",
                              reports::duration_text(*seconds * 1e6), options.max_call_seconds));
  }
}

template <class T>
using Judge = std::function<reports::Answer(const Algorithm&, const Scored<T>&)>;

template <class T>
Judge<T> judge_for(const datasets::BoxSet<T>& set, const BoxOptions& options) {
  if (!options.rule.variant.is_plain_greedy()) {
    const auto oracle = std::make_shared<VariantOracle<T>>(set, options.rule, options.check_by);
    return [=](const Algorithm& /*algorithm*/, const Scored<T>& answer) {
      return oracle->judge(answer);
    };
  }
  const auto oracle = std::make_shared<Oracle<T>>(set, options.rule, options.check_by);
  return [oracle, &set, threads = options.threads](const Algorithm& algorithm,
                                                   const Scored<T>& answer) {
    return oracle->judge(
        answer.rows, [&](const Rule& rule) { return solve_once(algorithm, set, rule, threads); });
  };
}

template <class T>
Trial prepare(const Algorithm& algorithm, const datasets::BoxSet<T>& set, const BoxOptions& options,
              const Judge<T>& judge, const Assess<T>& assess) {
  if (const auto reason = refusal(algorithm, set, options.rule, options.max_workspace)) {
    throw Skipped(*reason);
  }
  const std::shared_ptr<Backend> backend = make_backend(algorithm.device);
  skip_if_too_slow(algorithm, set, options, backend);

  const auto prepared =
      std::make_shared<PreparedCall<T>>(algorithm, set, options.rule, backend, options.transfers);
  prepared->set_threads(options.threads);
  const auto check = [=] {
    const Scored<T> scored = prepared->scored_answer();
    reports::Answer answer = judge(algorithm, scored);
    if (assess) assess(scored, answer);
    return answer;
  };
  return {backend, [=] { prepared->call(); }, [=] { prepared->poison(); }, check,
          prepared->workspace_bytes()};
}

}  // namespace

template <class T>
reports::Task box_task(const std::string& dataset, const datasets::BoxSet<T>& set,
                       const BoxOptions& options) {
  Rule rule = options.rule;
  rule.class_shift = options.class_shift;
  reports::Options given;
  for (const auto& option : stored_options(rule))
    std::visit([&](auto value) { given[option.first] = value; }, option.second);
  if (options.transfers) given["transfers"] = true;
  if (options.threads > 1) given["threads"] = std::int64_t{options.threads};
  return {.problem = "boxes",
          .dataset = dataset,
          .input_sha256 = input_sha256(set),
          .rule = name_of(rule.variant),
          .precision = sizeof(T) == sizeof(float) ? "f32" : "f64",
          .iou = rule.iou_threshold,
          .boxes = set.size(),
          .options = given};
}

template <class T>
std::vector<Contender> box_contenders(std::span<const Algorithm> algorithms,
                                      const datasets::BoxSet<T>& set, const BoxOptions& options,
                                      const Assess<T>& assess) {
  const Judge<T> judge = judge_for(set, options);
  std::vector<Contender> contenders;
  for (const Algorithm& algorithm : algorithms) {
    contenders.push_back({algorithm.name, algorithm.device,
                          [=, &set] { return prepare(algorithm, set, options, judge, assess); }});
  }
  return contenders;
}

template reports::Task box_task(const std::string&, const datasets::BoxSet<float>&,
                                const BoxOptions&);
template reports::Task box_task(const std::string&, const datasets::BoxSet<double>&,
                                const BoxOptions&);
template std::vector<Contender> box_contenders(std::span<const Algorithm>,
                                               const datasets::BoxSet<float>&, const BoxOptions&,
                                               const Assess<float>&);
template std::vector<Contender> box_contenders(std::span<const Algorithm>,
                                               const datasets::BoxSet<double>&, const BoxOptions&,
                                               const Assess<double>&);

}  // namespace nms::harness
