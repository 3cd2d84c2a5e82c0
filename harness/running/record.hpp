// The results of a run so far. They are on disk, marked as partial, until the run is finished.
// Until then they lie beside a file that was there before, not over it.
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

  // Of these two, only the first call does anything. A run that is cut short before its first
  // result leaves the files as they were.
  void finish();
  void cut_short() noexcept;

  bool has(reports::Status status) const;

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
