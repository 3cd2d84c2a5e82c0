// Judges detections against those of head-reference: bit for bit under greedy NMS on the IoU of
// axis-aligned boxes, and under any other rule by a replay wherever they differ.
#pragma once

#include "harness/checking/checker.hpp"
#include "harness/heads/candidates.hpp"
#include "reports/report.hpp"

namespace nms::harness {

class Truth;

class HeadOracle {
 public:
  // `set` and `truth` must outlive it. `truth` may be null.
  HeadOracle(const datasets::HeadSet& set, const DetectOptions& options, CheckBy check_by,
             const Truth* truth);

  // Runs the reference, once. Throws Skipped if it refuses the rule or would take minutes.
  void prepare();

  // For a method's whole OutputBlock. Throws WrongAnswer, naming the first slot that differs.
  reports::Answer judge(std::span<std::byte> output);

  // For an implementation in Python, which may order equal scores freely and round its boxes to the
  // head's type. A fault goes to `differs`, unless that already holds one.
  reports::Answer judge(HeadAnswer answer, std::optional<reports::Difference>& differs);

 private:
  using Numbers = std::vector<std::int64_t>;

  Numbers numbers_of(const HeadAnswer& answer) const;
  const HeadCandidates& candidates();
  std::optional<std::string> fault_in_list(const HeadAnswer& answer);
  std::optional<std::string> fault_in_boxes(const HeadAnswer& answer) const;
  std::vector<std::byte> output_for(const HeadAnswer& answer) const;
  reports::Answer described(const HeadAnswer& answer, const char* checked_by);

  const datasets::HeadSet& set_;
  DetectOptions options_;
  CheckBy check_by_;
  const Truth* truth_;
  heads::Decoder decoder_;
  OutputBlock block_;
  std::optional<HeadCandidates> candidates_;
  bool is_prepared_ = false;
  std::vector<std::byte> expected_;
  HeadAnswer right_;
  std::optional<Numbers> under_greedy_;
  reports::Answer last_;  // An answer is checked several times, and most contestants give the same.
};

}  // namespace nms::harness
