// Checks answers for one box set and rule, against cpu-reference or by certificate.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/rule.hpp"
#include "datasets/box_set.hpp"
#include "reports/report.hpp"

namespace nms::harness {

enum class CheckBy { automatic, reference, certificate };

// Names the first position at which two lists of rows differ.
std::optional<std::string> first_difference(std::span<const std::int32_t> expected,
                                            std::span<const std::int32_t> actual);

template <class T>
class Oracle {
 public:
  using Solve = std::function<std::vector<std::int32_t>(const Rule&)>;

  // `set` must outlive the oracle. Automatic means the reference, unless it could take minutes.
  Oracle(const datasets::BoxSet<T>& set, const Rule& rule, CheckBy check_by);

  // Throws WrongAnswer. The certificate needs an answer without caps, so this may call `solve` to
  // rerun the method being checked. Once one answer is certified, later ones are compared with it.
  reports::Answer judge(std::span<const std::int32_t> rows, const Solve& solve);

 private:
  std::vector<std::int32_t> certify(std::span<const std::int32_t> rows, const Solve& solve) const;

  const datasets::BoxSet<T>& set_;
  Rule rule_;
  CheckBy check_by_;
  bool by_reference_ = true;
  std::optional<std::vector<std::int32_t>> expected_;
};

}  // namespace nms::harness
