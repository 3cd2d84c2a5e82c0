#include "harness/heads/oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "algorithms/heads/writer.hpp"
#include "algorithms/registry.hpp"
#include "harness/boxes/class_shift.hpp"
#include "harness/checking/hashes.hpp"
#include "harness/checking/replay.hpp"
#include "harness/heads/prepared_call.hpp"
#include "harness/quality/truth.hpp"
#include "harness/trial.hpp"

namespace nms::harness {
namespace {

using Fault = std::optional<std::string>;

const HeadAlgorithm& head_reference() { return find_head_algorithm("head-reference"); }

std::vector<std::byte> reference_output(const datasets::HeadSet& set,
                                        const DetectOptions& options) {
  PreparedHeadCall call(head_reference(), set, options, make_backend(Device::cpu));
  call.call();
  const std::span<std::byte> output = call.output();
  return {output.begin(), output.end()};
}

bool is_same_pick(const HeadDetection& a, const HeadDetection& b) {
  return a.image == b.image && a.anchor == b.anchor && a.label == b.label && a.score == b.score;
}

std::string pick_text(const HeadAnswer& answer, HeadAnswer::const_iterator one) {
  if (one == answer.end()) return "the end of the list";
  return fmt::format("image {}, anchor {}, class {} with the score {}", one->image, one->anchor,
                     one->label, one->score);
}

// Puts each run of equal scores into the rule's order.
void order_ties(HeadAnswer& answer, const Rule& rule) {
  for (auto first = answer.begin(); first != answer.end();) {
    const auto last = std::find_if(first + 1, answer.end(), [&](const HeadDetection& one) {
      return one.image != first->image || one.score != first->score;
    });
    std::ranges::sort(first, last, {},
                      [](const HeadDetection& one) { return std::pair(one.anchor, one.label); });
    if (rule.convention.higher_row_first) std::reverse(first, last);
    first = last;
  }
}

reports::Difference set_difference_of(std::vector<std::int64_t> answer,
                                      std::vector<std::int64_t> standard) {
  std::ranges::sort(answer);
  std::ranges::sort(standard);
  std::vector<std::int64_t> common;
  std::ranges::set_intersection(answer, standard, std::back_inserter(common));
  return {std::ssize(answer) - std::ssize(common), std::ssize(standard) - std::ssize(common)};
}

}  // namespace

HeadOracle::HeadOracle(const datasets::HeadSet& set, const DetectOptions& options, CheckBy check_by,
                       const Truth* truth)
    : set_(set),
      options_(options),
      check_by_(check_by),
      truth_(truth),
      decoder_(decoder_for(set.view(), options)),
      block_(decoder_.head, decoder_.max_out) {}

void HeadOracle::prepare() {
  constexpr double kMaxPairs = 1e9;  // Some seconds.
  if (is_prepared_) return;
  try {
    head_reference().workspace_size(decoder_.head, options_);
  } catch (const std::invalid_argument& refusal) {
    throw Skipped(refusal.what());
  }
  const bool is_greedy = options_.rule.variant.is_plain_greedy();
  if (!is_greedy && check_by_ != CheckBy::reference &&
      candidates().pairs(options_.rule) > kMaxPairs) {
    throw Skipped(
        "the reference could take minutes under this rule; give --top-k, or --check-by reference");
  }
  expected_ = reference_output(set_, options_);
  right_ = block_.answer_in(expected_);
  if (!is_greedy && !decoder_.head.is_oriented) {
    DetectOptions greedy = options_;
    greedy.rule.variant = {};
    std::vector<std::byte> output = reference_output(set_, greedy);
    under_greedy_ = numbers_of(block_.answer_in(output));
  }
  is_prepared_ = true;
}

const HeadCandidates& HeadOracle::candidates() {
  return candidates_ ? *candidates_ : candidates_.emplace(set_, options_);
}

// The rows that the detections are when the head is read as a box set.
HeadOracle::Numbers HeadOracle::numbers_of(const HeadAnswer& answer) const {
  const Head& head = decoder_.head;
  Numbers numbers;
  for (const HeadDetection& one : answer) {
    const std::int64_t anchor = std::int64_t{one.image} * head.anchors + one.anchor;
    const bool has_row_per_class = options_.multi_label && !head.is_nms_free;
    numbers.push_back(has_row_per_class ? anchor * head.classes + one.label : anchor);
  }
  return numbers;
}

Fault HeadOracle::fault_in_list(const HeadAnswer& answer) {
  const auto [wanted, got] = std::ranges::mismatch(right_, answer, is_same_pick);
  if (wanted == right_.end() && got == answer.end()) return std::nullopt;
  std::string first = fmt::format("at position {}, expected {} but got {}", got - answer.begin(),
                                  pick_text(right_, wanted), pick_text(answer, got));
  if (options_.rule.variant.is_plain_greedy()) return first;

  Rule rule = options_.rule;
  datasets::BoxSet<float> rows = candidates().loaded().set;
  if (const auto shift = take_class_shift(rule)) shift_classes(rows, *shift, rule);
  std::vector<ListedScore> scores;
  for (const HeadDetection& one : answer) scores.push_back({one.score});
  const Fault fault = fault_in_replay(rows.view(), rule, candidates().rows_of(answer), scores);
  if (!fault) return std::nullopt;
  return fmt::format("{}; in a replay with the candidates as rows, {}", first, *fault);
}

// The detections must be candidates.
Fault HeadOracle::fault_in_boxes(const HeadAnswer& answer) const {
  constexpr std::array kEpsilons = {0x1p-23F, 0x1p-10F, 0x1p-7F};  // By HeadType.
  const float epsilon = kEpsilons.at(static_cast<std::size_t>(decoder_.head.type));
  for (const HeadDetection& one : answer) {
    const auto [x1, y1, x2, y2] = decoder_.box(one.image, {one.anchor, one.label, one.score});
    const std::array own = {x1, y1, x2, y2};
    const float slack =
        2 * epsilon * std::max({std::abs(x1), std::abs(y1), std::abs(x2), std::abs(y2)});
    const auto is_near = [slack](float a, float b) { return std::abs(a - b) <= slack; };
    if (std::ranges::equal(own, one.box, is_near)) continue;
    return fmt::format("image {}, anchor {} has the box [{}], not [{}]", one.image, one.anchor,
                       fmt::join(own, ", "), fmt::join(one.box, ", "));
  }
  return std::nullopt;
}

// What the slots must hold, all but the counts, if these detections are the right ones.
std::vector<std::byte> HeadOracle::output_for(const HeadAnswer& answer) const {
  std::vector<std::byte> output(expected_.size());
  const Detections arrays = block_.arrays_in(output.data());
  auto next = answer.begin();
  for (std::int32_t image = 0; image < decoder_.head.images; ++image) {
    const heads::SlotWriter writer(decoder_, arrays, image);
    std::int32_t slot = 0;
    for (; next != answer.end() && next->image == image; ++next)
      writer.write(slot++, {next->anchor, next->label, next->score});
    for (; slot < decoder_.max_out; ++slot) writer.write_empty(slot);
  }
  return output;
}

reports::Answer HeadOracle::described(const HeadAnswer& answer, const char* checked_by) {
  const Numbers numbers = numbers_of(answer);
  const std::string sha256 =
      text_sha256(numbers.empty() ? "" : fmt::format("{}\n", fmt::join(numbers, "\n")));
  if (last_.sha256 != sha256) {
    last_ = {std::ssize(answer), sha256};
    if (under_greedy_) last_.against_greedy = set_difference_of(numbers, *under_greedy_);
    const Rows rows = truth_ != nullptr ? candidates().rows_of(answer) : Rows();
    if (truth_ != nullptr && std::ranges::count(rows, -1) == 0) {
      std::vector<float> scores(answer.size());
      std::ranges::transform(answer, scores.begin(), &HeadDetection::score);
      last_.quality = truth_->quality_of<float>(candidates().loaded(), rows, scores);
    }
  }
  last_.checked_by = checked_by;
  return last_;
}

reports::Answer HeadOracle::judge(std::span<std::byte> output) {
  const HeadAnswer answer = block_.answer_in(output);
  if (const Fault fault = fault_in_list(answer)) throw WrongAnswer(*fault);
  const bool is_same = std::ranges::equal(right_, answer, is_same_pick);
  if (const Fault fault = block_.difference(is_same ? expected_ : output_for(answer), output))
    throw WrongAnswer(*fault);
  return described(answer, is_same ? "reference" : "replay");
}

reports::Answer HeadOracle::judge(HeadAnswer answer, std::optional<reports::Difference>& differs) {
  if (!std::ranges::equal(right_, answer, is_same_pick)) order_ties(answer, options_.rule);
  Fault fault = fault_in_list(answer);
  if (!fault) fault = fault_in_boxes(answer);
  if (fault && !differs) {
    differs = set_difference_of(numbers_of(answer), numbers_of(right_));
    if (differs->added + differs->lost == 0) differs->detail = *fault;
  }
  return described(answer, "");
}

}  // namespace nms::harness
