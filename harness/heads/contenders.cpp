#include "harness/heads/contenders.hpp"

#include <fmt/format.h>

#include "harness/boxes/contenders.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/heads/prepared_call.hpp"
#include "harness/workspace_limit.hpp"

namespace nms::harness {
namespace {

Trial method_trial(const HeadAlgorithm& algorithm, const HeadProblem& problem) {
  if (const auto reason = algorithm.unavailable_reason()) throw Skipped(*reason);
  const std::shared_ptr<HeadOracle> oracle = problem.oracle;
  oracle->prepare();
  const WorkspaceSize size = algorithm.workspace_size(problem.set.view(), problem.detect);
  if (const auto reason = workspace_refusal(size, problem.options.max_workspace))
    throw Skipped(*reason);

  const std::shared_ptr<Backend> backend = make_backend(algorithm.device);
  const auto prepared = std::make_shared<PreparedHeadCall>(algorithm, problem.set, problem.detect,
                                                           backend, problem.options.transfers);
  return {backend, [=] { prepared->call(); }, [=] { prepared->poison(); },
          [=] { return oracle->judge(prepared->output()); }, prepared->workspace_bytes()};
}

}  // namespace

std::string head_sha256(const datasets::HeadSet& set) {
  const Head head = set.view();
  const std::string form = fmt::format("{} {}x{}x{}+{}", name_of(set.shape().layout), head.images,
                                       head.anchors, head.classes, head.extra_count);
  return bytes_sha256({as_bytes(std::span(form)), set.bytes(0),
                       set.shape().arrays.size() > 1 ? set.bytes(1) : std::span<std::byte>()});
}

reports::Task head_task(const std::string& dataset, const std::string& sha256,
                        const HeadProblem& problem) {
  const Head head = problem.set.view();
  reports::Task task = box_task<float>(dataset, {}, problem.options);
  task.problem = "heads";
  task.input_sha256 = sha256;
  task.precision = datasets::name_of_type(head.type);
  task.boxes = std::int64_t{head.images} * head.anchors;
  task.layout = name_of(problem.set.shape().layout);
  if (problem.detect.multi_label) task.options["multi_label"] = true;
  if (problem.detect.rounds_corners) task.options["rounds_corners"] = true;
  return task;
}

std::vector<Contender> head_contenders(std::span<const HeadAlgorithm> methods,
                                       const Contestants& others,
                                       const std::shared_ptr<const HeadProblem>& problem) {
  std::vector<Contender> contenders;
  for (const HeadAlgorithm& method : methods)
    contenders.push_back(
        {method.name, method.device, [=] { return method_trial(method, *problem); }});
  for (const std::shared_ptr<Contestant>& one : others) {
    if (!one->traits.may_take_heads) continue;
    contenders.push_back({one->traits.name, one->traits.device,
                          [=] { return one->prepare_head(*problem); },
                          [=] { return one->peer(); }});
  }
  return contenders;
}

}  // namespace nms::harness
