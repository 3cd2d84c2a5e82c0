#include "harness/cli/rule_options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "algorithms/convention.hpp"
#include "algorithms/input_checks.hpp"
#include "datasets/catalog.hpp"
#include "datasets/input_error.hpp"
#include "harness/cli/files.hpp"

namespace nms::harness {
namespace {

constexpr const char* kGroup = "Other libraries' rules";

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

// What was typed. The parts override the profile, wherever they stand.
struct Typed {
  std::optional<std::string> library{};
  std::vector<std::function<void(Convention&)>> parts{};
  std::optional<bool> shifts{};
  std::optional<double> offset{};
};

template <class Value>
void add_choice(CLI::App& command, Typed& typed, const std::string& name, Value Convention::*part,
                const Choices<Value>& choices, const std::string& help) {
  std::vector<std::string> words;
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto choose = [&typed, part, choices](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first != word) continue;
      typed.parts.push_back([part, value = choice.second](Convention& to) { to.*part = value; });
    }
  };
  command.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->group(kGroup);
}

void add_switch(CLI::App& command, Typed& typed, const std::string& name, bool Convention::*part,
                const std::string& help) {
  const auto set = [&typed, part](std::int64_t votes) {
    typed.parts.emplace_back([=](Convention& to) { to.*part = votes > 0; });
  };
  command.add_flag_function(fmt::format("--{0},!--no-{0}", name), set, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->group(kGroup);
}

// `run` takes a list of rules, and a library's convention differs between its rules.
RuleKind only_rule_of(const CLI::App& command) {
  const CLI::Option* option = command.get_option_no_throw("--rule");
  if (option == nullptr || option->count() == 0) return RuleKind::greedy;
  const std::string list = CLI::detail::to_lower(CLI::detail::join(option->results(), ","));
  if (list == "all" || list.find(',') != std::string::npos) {
    throw std::invalid_argument(
        "a library's convention differs between its rules, so --like takes one --rule; make a run "
        "for each");
  }
  return find_rule_kind(CLI::detail::trim_copy(list));
}

void complete(const CLI::App& command, const Typed& typed, Rule& rule,
              std::optional<ClassShift>& shift) {
  if (typed.library) {
    rule.variant.kind = only_rule_of(command);
    rule = like(CLI::detail::to_lower(*typed.library), rule);
  }
  for (const auto& set : typed.parts) set(rule.convention);
  if (typed.shifts == false) {
    if (typed.offset) throw std::invalid_argument("--no-class-shift excludes --class-offset");
    rule.class_shift.reset();
  } else if (typed.shifts || typed.offset) {
    if (!std::isfinite(typed.offset.value_or(0))) {
      throw std::invalid_argument("--class-offset must be a finite number");
    }
    if (rule.max_per_class) {
      throw std::invalid_argument(
          "a class shift leaves one class, so --max-per-class cannot apply");
    }
    rule.class_shift = ClassShift{typed.offset};
  }
  shift = take_class_shift(rule);
}

// Radians span at most a turn. Angles of 0 mean the same in either unit.
template <class T>
bool may_be_radians(const std::vector<T>& angles) {
  constexpr double kTurn = 6.2832;  // 2 pi, as it is printed with four decimals.
  double largest = 0;
  for (const T angle : angles) {
    if (std::isfinite(angle)) largest = std::max<double>(largest, std::abs(angle));
  }
  return largest > 0 && static_cast<float>(largest) <= static_cast<float>(kTurn);
}

}  // namespace

void add_variant_options(CLI::App& command, Variant& variant) {
  constexpr const char* kVariants = "Rules beside greedy";
  const auto add_number = [&](const char* name, std::optional<double>& value, const char* help) {
    command.add_option(name, value, help)->check(CLI::Number.description(""))->group(kVariants);
  };
  add_number("--sigma", variant.sigma, "Of soft-gaussian (0.5) or matrix (2)");
  add_number("--score-floor", variant.score_floor,
             "Soft and matrix list only the new scores above this (0.001)");
  add_number("--beta", variant.beta, "The power of diou's penalty (1)");
  const auto choose = [&variant](const std::string& name) {
    variant.linear_kernel = name == "linear";
  };
  command.add_option_function<std::string>("--kernel", choose, "Of matrix (gaussian)")
      ->transform(CLI::IsMember({"gaussian", "linear"}, CLI::ignore_case))
      ->group(kVariants);
  CLI::Option* radians =
      command.add_flag("--radians", variant.radians, "Angles are in radians")->group(kVariants);
  command
      .add_flag("--degrees", variant.degrees,
                "Angles are in degrees (the default if any is beyond 2 pi)")
      ->excludes(radians)
      ->group(kVariants);
  command
      .add_flag("--counter-clockwise", variant.counter_clockwise,
                "Angles are counter-clockwise (default: clockwise, y down)")
      ->group(kVariants);
}

void add_rule_option(CLI::App& command, Variant& variant) {
  const auto choose = [&variant](const std::string& name) {
    variant.kind = find_rule_kind(CLI::detail::to_lower(name));
  };
  command
      .add_option_function<std::string>(
          "--rule", choose, "greedy, soft-linear, soft-gaussian, fast, matrix, diou or rotated")
      ->default_str("greedy");
  add_variant_options(command, variant);
  command.parse_complete_callback([&command, &variant] {
    if (!variant.has_threshold() && command.count("--iou") > 0) {
      warn(fmt::format("the {} rule has no threshold, so --iou changes nothing",
                       name_of(variant.kind)));
    }
  });
}

template <class T>
void require_suitable(const std::string& name, const datasets::BoxSet<T>& set, const Rule& rule) {
  const Variant& variant = rule.variant;
  if (datasets::is_built_in(name)) {
    if (variant.radians || variant.counter_clockwise) {
      datasets::refuse(
          "{}: aerial is in degrees, clockwise; give --degrees, and neither --radians nor "
          "--counter-clockwise",
          name);
    }
  } else if (variant.kind == RuleKind::rotated && !variant.radians && !variant.degrees &&
             may_be_radians(set.angles)) {
    datasets::refuse(
        "{}: every angle lies within 2 pi, so their unit is in doubt; give --radians or --degrees",
        name);
  }
  try {
    require_answerable(set.view(), rule);
  } catch (const std::invalid_argument& error) {
    datasets::refuse("{}: {}", name, error.what());
  }
}

template void require_suitable(const std::string&, const datasets::BoxSet<float>&, const Rule&);
template void require_suitable(const std::string&, const datasets::BoxSet<double>&, const Rule&);

void add_convention_options(CLI::App& command, Rule& rule, std::optional<ClassShift>& shift) {
  const auto typed = std::make_shared<Typed>();
  std::vector<std::string_view> names;
  for (const Profile& profile : profiles()) names.push_back(profile.name);
  command
      .add_option("--like", typed->library,
                  fmt::format("Follow the rule of {}", fmt::join(names, ", ")))
      ->type_name("LIBRARY")
      ->group(kGroup);

  const Choices<bool> comparisons = {{"gt", false}, {"ge", true}, {">", false}, {">=", true}};
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function.
  add_choice(command, *typed, "--iou-compare", &Convention::suppress_at_threshold, comparisons,
             "Suppress above the threshold, or at it too");
  add_choice(command, *typed, "--score-compare", &Convention::keep_score_min, comparisons,
             "Keep the scores above --score-min, or at it too");
  add_choice(command, *typed, "--ties", &Convention::higher_row_first,
             {{"lower", false}, {"higher", true}}, "Which row ranks first among equal scores");
  add_choice(
      command, *typed, "--overlap", &Convention::overlap,
      {{"divide", Overlap::divide}, {"multiply", Overlap::multiply}, {"opencv", Overlap::opencv}},
      "Compare I / U with the threshold t, I with t U, or as OpenCV does");
  add_switch(command, *typed, "plus-one", &Convention::plus_one, "Add 1 to each side's length");
  add_switch(command, *typed, "repair", &Convention::repair_corners,
             "Put flipped corners in order");
  add_switch(command, *typed, "double-threshold", &Convention::double_threshold,
             "Compare an IoU with the threshold unrounded");
  command
      .add_flag_function(
          "--class-shift,!--no-class-shift",
          [&shifts = typed->shifts](std::int64_t votes) { shifts = votes > 0; },
          "First add class x (largest coordinate + 1) to each box, and forget the classes")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->group(kGroup);
  command.add_option("--class-offset", typed->offset, "Shift by class x this instead, as in 7680")
      ->check(CLI::Number.description(""))
      ->group(kGroup);
  command.callback([&command, typed, &rule, &shift] { complete(command, *typed, rule, shift); });
}

}  // namespace nms::harness
