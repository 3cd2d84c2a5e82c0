// The inputs that conform tries. They hold only finite, normal numbers, which any reader can parse.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "datasets/synthetic/random.hpp"
#include "harness/diagnosis/test_case.hpp"

namespace nms::harness {

struct Case {
  std::string name;
  std::string why;
  TestCase test_case;
  bool may_race = false;  // So it is worth repeating.
  bool is_users = false;
};

struct SuiteOptions {
  TestCase held_to{};              // It has no rows, and each case brings its own threshold,
  bool has_one_threshold = false;  // unless this is set.
  std::uint64_t seed = 0;
  int random_cases = 30;
  std::int32_t most_boxes = 6000;
  bool with_limits = false;  // Whether random cases bring filters and caps.
};

class Suite {
 public:
  explicit Suite(SuiteOptions options) : options_(std::move(options)) {}

  // Rounds the values to float32, so that the cases are the same in either precision.
  Case& add(std::string name, std::string why, const datasets::BoxSet<double>& set,
            double threshold);

  const SuiteOptions& options() const { return options_; }
  std::vector<Case> cases{};

 private:
  SuiteOptions options_;
};

void add_field_cases(Suite& suite);
void add_small_cases(Suite& suite);
void add_threshold_cases(Suite& suite);
void add_size_cases(Suite& suite);
void add_random_cases(Suite& suite);

// All of them, without those past options.most_boxes.
std::vector<Case> build_suite(const SuiteOptions& options);

Rows shuffled_rows(std::int32_t count, datasets::Random& random);

// NAME.csv and NAME.keep for each case, and suite.json, which lists them. Unless `force` is set,
// throws std::invalid_argument before writing if one would replace a file of another kind.
void export_suite(const std::vector<Case>& cases, const std::string& folder, bool force);

}  // namespace nms::harness
