// Collects a run's results and saves them as they arrive, marked as partial. An existing output
// file is replaced only when the run finishes; until then the results go to a file beside it.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "reports/report.hpp"

namespace nms::harness {

class Record {
 public:
  struct Outputs {
    std::optional<std::string> json{};
    std::optional<std::string> csv{};
    bool table = true;  // On standard output, at the end.
  };

  explicit Record(Outputs outputs);

  // The files that it writes while the run is unfinished.
  const Outputs& partial_outputs() const { return partial_outputs_; }

  // Joins the part's results to those so far.
  void add(const reports::Report& part);

  // Only the first call to either function has an effect. A run that is cut short before its first
  // result leaves the files unchanged.
  void finish();
  void cut_short() noexcept;

  // The results so far.
  reports::Report report() const;

 private:
  void write_files(const Outputs& outputs) const;
  void close(bool is_complete);

  Outputs outputs_;
  Outputs partial_outputs_;
  mutable std::mutex mutex_;  // An interruption comes on another thread.
  std::optional<reports::Report> report_;
  bool is_closed_ = false;
};

}  // namespace nms::harness
