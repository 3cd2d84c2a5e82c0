#include "reports/page/baseline.hpp"

#include <fmt/format.h>

#include <array>
#include <set>
#include <tuple>

#include "reports/text.hpp"

namespace nms::reports {
namespace {

// The best known first. A peer's name is its library's and its device's.
constexpr std::array kLibraries = {"torchvision", "onnxruntime", "opencv", "tensorflow",
                                   "openvino",    "ultralytics", "mmcv",   "detectron2",
                                   "kornia",      "supervision", "sahi",   "ensemble-boxes",
                                   "lsnms",       "powerboxes"};

// The best baseline has the least.
auto baseline_rank(const Result& result, const std::string& device) {
  const auto* library = std::find_if(kLibraries.begin(), kLibraries.end(), [&](const char* name) {
    return result.algorithm == fmt::format("{}-{}", name, result.device);
  });
  const bool is_library = library != kLibraries.end();
  const bool is_reference =
      result.algorithm == "cpu-reference" || result.algorithm == "edge-reference";
  return std::tuple(!is_library, is_library && result.device != device, !result.is_exact(), library,
                    !is_reference, -median_us(result));
}

}  // namespace

const Result& baseline_of(const Case& one, const std::string& device) {
  const std::vector<const Result*> results = one.timed();
  return **std::min_element(results.begin(), results.end(),
                            [&](const Result* first, const Result* second) {
                              return baseline_rank(*first, device) < baseline_rank(*second, device);
                            });
}

std::string baselines_text(const std::vector<const Case*>& cases) {
  std::map<std::string, int> uses;
  for (const Case* one : cases) {
    const std::vector<const Result*> results = one->timed();
    if (results.size() < 2) continue;
    std::set<std::string> devices;
    std::set<std::string> baselines;
    for (const Result* result : results) devices.insert(result->device);
    for (const std::string& device : devices) baselines.insert(baseline_of(*one, device).algorithm);
    for (const std::string& name : baselines) ++uses[name];
  }
  std::vector<std::pair<std::string, int>> by_use(uses.begin(), uses.end());
  std::stable_sort(by_use.begin(), by_use.end(),
                   [](const auto& one, const auto& other) { return one.second > other.second; });
  std::vector<std::string> names;
  names.reserve(by_use.size());
  for (const auto& [name, count] : by_use)
    names.push_back(fmt::format("{} ({})", name, count_text(count, "case", "cases")));
  return names.empty() ? "" : fmt::format("Speed-ups are over {}.", list_text(names));
}

}  // namespace nms::reports
