#include "harness/running/record.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <utility>

#include "reports/atomic_file.hpp"
#include "reports/csv.hpp"
#include "reports/join.hpp"
#include "reports/json.hpp"
#include "reports/outputs.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace nms::harness {
namespace {

constexpr std::array kFiles = {&Record::Outputs::json, &Record::Outputs::csv};

}  // namespace

Record::Record(Outputs outputs) : outputs_(std::move(outputs)) {
  for (const auto file : kFiles) {
    if (const auto& path = outputs_.*file)
      partial_outputs_.*file = reports::place_for_partial(*path);
  }
}

void Record::add(const reports::Report& part) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  if (report_) {
    reports::join_into(*report_, part, reports::Repeats::count);
  } else {
    report_ = part;
    report_->partial = true;
  }
  if (!part.results.empty()) write_files(partial_outputs_);
}

void Record::finish() { close(true); }

void Record::cut_short() noexcept {
  try {
    close(false);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nms-bench: %s\n", reports::printable(error.what()).c_str());
  }
}

reports::Report Record::report() const {
  const std::scoped_lock lock(mutex_);
  return report_.value_or(reports::Report());
}

void Record::write_files(const Outputs& outputs) const {
  if (!report_) return;
  if (outputs.json) reports::write_atomically(*outputs.json, reports::to_json_text(*report_));
  if (outputs.csv) reports::write_atomically(*outputs.csv, reports::to_csv({&*report_, 1}));
}

void Record::close(bool is_complete) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_closed_, true) || !report_) return;
  if (!is_complete && report_->results.empty()) return;
  report_->partial = !is_complete;
  if (is_complete) write_files(outputs_);  // Before printing, which may hit a closed pipe.
  for (const auto file : kFiles) {
    const std::optional<std::string>& beside = partial_outputs_.*file;
    if (!beside || beside == outputs_.*file) continue;
    if (std::error_code ignored; is_complete) {
      std::filesystem::remove(*beside, ignored);
    } else {
      fmt::print(stderr, "The results so far are in {}; {} is as it was.\n",
                 reports::printable(*beside), reports::printable((outputs_.*file).value_or("")));
    }
  }
  if (outputs_.table) fmt::print("{}", reports::to_table(*report_));
}

}  // namespace nms::harness
