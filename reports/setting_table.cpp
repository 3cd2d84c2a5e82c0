#include "reports/setting_table.hpp"

#include <fmt/format.h>

#include "reports/columns.hpp"
#include "reports/text.hpp"

namespace nms::reports {

std::string setting_table(const SettingSweep& sweep) {
  std::vector<Row> rows = {{"rule"}};
  for (const std::string& name : sweep.parameters) rows[0].push_back(as_cell(name));
  rows[0].insert(rows[0].end(), {"kept", "least time", "AP", "AP50", "AP75", "recall", ""});
  for (const SettingSweep::Setting& setting : sweep.settings) {
    Row row = {as_cell(setting.rule)};
    for (const std::string& name : sweep.parameters)
      row.push_back(setting.values.contains(name) ? fmt::to_string(setting.values.at(name)) : "");
    row.push_back(with_commas(setting.result->measurement.value().answer.kept));
    row.push_back(duration_text(median_us(*setting.result)));
    const Quality& quality = setting.quality;
    for (const double figure : {quality.ap, quality.ap50, quality.ap75, quality.recall})
      row.push_back(fmt::format("{:.4f}", figure));
    row.emplace_back(setting.is_best ? "best" : setting.is_best_of_rule ? "best of its rule" : "");
    rows.push_back(std::move(row));
  }
  return fmt::format("AP by setting on {}:\n\n{}\n{}\n", as_cell(sweep.label), lay_out(rows),
                     printable(sweep.verdict()));
}

}  // namespace nms::reports
