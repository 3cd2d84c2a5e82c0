#include "reports/peers_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/columns.hpp"
#include "reports/page/survey.hpp"
#include "reports/table.hpp"
#include "reports/text.hpp"

namespace nms::reports {
namespace {

std::string paragraph(const Row& lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

const Result* fastest_like(const Result& sample, bool among_peers, const Report& report) {
  const Result* fastest = nullptr;
  for (const Result& result : report.results) {
    if (!result.measurement || is_peer(result) != among_peers || result.device != sample.device ||
        result.task != sample.task) {
      continue;
    }
    if (fastest == nullptr || median_us(result) < median_us(*fastest)) fastest = &result;
  }
  return fastest;
}

std::string ways_table(const Report& report, const TaskLabels& labels) {
  Row names;
  std::map<std::string, std::map<std::string, Row>> sets_by_way;
  for (const Result& result : report.results) {
    if (!result.measurement || result.peer.way.empty()) continue;
    add_once(names, result.algorithm);
    add_once(sets_by_way[result.algorithm][result.peer.way], labels.of(result.task));
  }
  std::vector<Row> rows = {{"called", "fastest way", "on"}};
  for (const std::string& name : names) {
    for (const auto& [way, sets] : sets_by_way[name])
      rows.push_back({as_cell(name), as_cell(way), as_cell(fmt::to_string(fmt::join(sets, ", ")))});
  }
  return names.empty() ? "" : "\n" + lay_out(rows, 2);
}

}  // namespace

std::string leads_table(const Report& report, const TaskLabels& labels) {
  std::vector<Row> rows = {{"data set", "method", "fastest peer", "its time", "lead"}};
  for (const Result& result : report.results) {
    if (!result.measurement || fastest_like(result, false, report) != &result) continue;
    const Result* const peer = fastest_like(result, true, report);
    if (peer == nullptr) continue;
    rows.push_back({as_cell(labels.of(result.task)), as_cell(result.algorithm),
                    as_cell(peer->algorithm),
                    (peer->is_exact() ? "" : kDiffersMark) + duration_text(median_us(*peer)),
                    factor_text(median_us(*peer) / median_us(result))});
  }
  return rows.size() > 1 ? lay_out(rows, 3, LastColumn::number) : "";
}

std::string peers_text(const Report& report, const TaskLabels& labels) {
  if (std::ranges::none_of(report.results, is_peer)) return "";
  Row faults;
  Row versions;
  for (const Result& result : report.results) {
    Row parts;
    for (const auto& [name, version] : result.peer.versions)
      parts.push_back(fmt::format("{} {}", name, version));
    if (!parts.empty())
      add_once(versions,
               printable(fmt::format("{}: {}", result.algorithm, fmt::join(parts, ", "))));
    const std::optional<Difference>& differs = result.peer.differs;
    if (!result.measurement || !differs) continue;
    const std::string how =
        differs->detail.empty()
            ? fmt::format("{} added, {} lost", count_text(differs->added, "row", "rows"),
                          with_commas(differs->lost))
            : differs->detail;
    faults.push_back(printable(
        fmt::format("{} differs on {}: {}", result.algorithm, labels.of(result.task), how)));
  }
  const std::string leads = leads_table(report, labels);
  return (leads.empty() ? "" : "\n" + leads) + ways_table(report, labels) + paragraph(faults) +
         paragraph(versions);
}

}  // namespace nms::reports
