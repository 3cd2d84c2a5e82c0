#include "harness/cli/entries.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "datasets/images/catalog.hpp"
#include "datasets/input_error.hpp"
#include "harness/boxes/upright.hpp"
#include "harness/cli/files.hpp"
#include "harness/diagnosis/question.hpp"

namespace nms::harness {
namespace {

template <class T>
struct Sets {
  datasets::LoadedAs<T> upright;
  std::optional<datasets::LoadedAs<T>> rotated;
};

// Among several rules, the rotated one is passed over on a set without angles.
template <class T>
Sets<T> load_sets(const std::string& name, const std::vector<RuleKind>& rules,
                  SharedOptions options) {
  const auto load = [&](RuleKind kind) {
    options.rule.variant.kind = kind;
    return std::get<datasets::LoadedAs<T>>(load_with_names(name, options));
  };
  std::error_code absent;
  const bool is_read_once =
      name == datasets::kStandardInput || std::filesystem::is_other(name, absent);
  const bool wants_angles = std::count(rules.begin(), rules.end(), RuleKind::rotated) > 0;
  if (wants_angles && is_read_once && rules.size() > 1) {
    warn(name + " can be read only once, so it is read without angles; save it to a file");
  } else if (wants_angles) {
    try {
      const datasets::LoadedAs<T> rotated = load(RuleKind::rotated);
      Sets<T> sets{rotated, rotated};
      sets.upright.set = upright(rotated.set, options.rule);
      return sets;
    } catch (const datasets::NoAngles&) {
      if (rules.size() == 1) throw;
    }
  }
  return {load(RuleKind::greedy), std::nullopt};
}

// An answer is checked several times, and most methods give the same, so the last is remembered.
template <class T>
Assess<T> assessor(const Sets<T>& sets, Rule rule, const Truth* truth) {
  std::optional<Rows> greedy;
  if (std::exchange(rule.variant, {}).kind != RuleKind::greedy)
    greedy = suppress(sets.upright.set.view(), rule);
  if (!greedy && truth == nullptr) return {};
  const auto last = std::make_shared<reports::Answer>();
  return [=, &sets](const Scored<T>& scored, reports::Answer& answer) {
    if (last->sha256 != answer.sha256) {
      last->sha256 = answer.sha256;
      if (greedy) last->against_greedy = difference_between(scored.rows, *greedy);
      if (truth != nullptr)
        last->quality = truth->quality_of<T>(sets.upright, scored.rows, scored.scores);
    }
    answer.against_greedy = last->against_greedy;
    answer.quality = last->quality;
  };
}

template <class T>
void add_box_entries(const Sweep::Stop& stop, const Sweep& sweep, const RunOptions& options,
                     const Truth* truth, std::vector<Entry>& entries) {
  const auto sets =
      std::make_shared<const Sets<T>>(load_sets<T>(stop.dataset, sweep.rules, options.shared));
  try {
    if (truth != nullptr) {
      const auto& loaded = sets->rotated ? *sets->rotated : sets->upright;
      for (const std::string& gap : truth->require_match(loaded)) {
        warn(fmt::format("{}: {}", stop.dataset, gap));
      }
    }
  } catch (const std::invalid_argument& error) {
    datasets::refuse("{}: {}", stop.dataset, error.what());
  }
  for (const double threshold : stop.thresholds) {
    for (const RuleKind kind : sweep.rules) {
      BoxOptions boxes = box_options(options);
      boxes.rule.iou_threshold = threshold;
      boxes.rule.variant = boxes.rule.variant.as(kind);
      std::vector<Algorithm> algorithms = sweep.algorithms.boxes;
      std::erase_if(algorithms, [=](const Algorithm& one) { return !one.follows(kind); });
      if (algorithms.empty() || (kind == RuleKind::rotated && !sets->rotated)) continue;
      const auto open = [=, &stop]() -> Contest {
        const datasets::BoxSet<T>& set =
            (kind == RuleKind::rotated ? *sets->rotated : sets->upright).set;
        return {box_task(stop.dataset, set, boxes),
                box_contenders(algorithms, set, boxes, assessor(*sets, boxes.rule, truth))};
      };
      entries.push_back({open, kind});
    }
  }
}

template <class T>
Entry edge_entry(const std::string& name, const Sweep& sweep, const RunOptions& options) {
  warn_if_a_set_hides_file(name);
  const datasets::Picture picture = datasets::load_picture(name, options.shared.seed);
  return {[&, set = datasets::gradient_of<T>(picture.image, picture.grid)]() -> Contest {
    const EdgeOptions edges = edge_options(options);
    return {edge_task(name, set, edges), edge_contenders(sweep.algorithms.edges, set, edges)};
  }};
}

}  // namespace

void add_entries(const Sweep::Stop& stop, const Sweep& sweep, const RunOptions& options,
                 const std::optional<Truth>& truth, std::vector<Entry>& entries) {
  const bool is_wide = options.shared.precision == Precision::f64;
  if (stop.is_picture) {
    entries.push_back(
        (is_wide ? edge_entry<double> : edge_entry<float>)(stop.dataset, sweep, options));
  } else {
    (is_wide ? add_box_entries<double>
             : add_box_entries<float>)(stop, sweep, options, truth ? &*truth : nullptr, entries);
  }
}

}  // namespace nms::harness
