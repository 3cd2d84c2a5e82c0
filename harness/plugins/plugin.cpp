#include "harness/plugins/plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "algorithms/ieee_mode.hpp"
#include "datasets/input_error.hpp"
#include "harness/plugins/nms_plugin.h"
#include "harness/trial.hpp"

namespace nms::harness {
namespace {

using datasets::refuse;

constexpr std::size_t kAlignment = 16;
constexpr std::uint32_t kAllFeatures =
    NMS_PLUGIN_CLASSES | NMS_PLUGIN_IMAGES | NMS_PLUGIN_LIMITS | NMS_PLUGIN_CUDA;

bool has(const nms_plugin& plugin, std::uint32_t feature) {
  return (plugin.features & feature) != 0;
}

const nms_plugin& description_in(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent))
    refuse("no such file");
  // Loading a library that was linked with -ffast-math makes the thread flush denormals, which
  // would change what the readers and checkers compute. This scope's end undoes that.
  const IeeeMode ieee;
  // Given a bare name, dlopen would search the system's folders instead.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse("cannot load it: {}", dlerror());
  auto* describe =
      reinterpret_cast<decltype(&nms_bench_plugin)>(dlsym(library, "nms_bench_plugin"));
  if (describe == nullptr) refuse("it does not export nms_bench_plugin; see nms_plugin.h");
  const nms_plugin* plugin = describe();
  if (plugin == nullptr) refuse("its nms_bench_plugin returns null");
  if (plugin->version != NMS_PLUGIN_VERSION) {
    refuse("it is built for version {} of the interface, and this program has version {}",
           plugin->version, NMS_PLUGIN_VERSION);
  }
  if ((plugin->features & ~kAllFeatures) != 0) refuse("it declares an unknown feature");
  if (plugin->run == nullptr) refuse("it has no run function");
  if (plugin->name == nullptr || !std::regex_match(plugin->name, std::regex("[\\w.+-]{1,64}"))) {
    refuse("its name must be 1 to 64 letters, digits, '-', '_', '.' and '+'");
  }
  return *plugin;
}

WorkspaceSize workspace_of(const nms_plugin& plugin, const Shape& shape,
                           const TypedRule<float>& rule) {
  if (shape.has_classes && !has(plugin, NMS_PLUGIN_CLASSES)) {
    throw Skipped("takes no classes; --agnostic leaves them out");
  }
  if (shape.has_images && !has(plugin, NMS_PLUGIN_IMAGES)) throw Skipped("takes no batches");
  if ((rule.has_score_min || std::min({rule.top_k, rule.max_per_class, rule.max_out}) < kNoLimit) &&
      !has(plugin, NMS_PLUGIN_LIMITS)) {
    throw Skipped("takes no filters or caps");
  }
  if (plugin.workspace_bytes == nullptr) return {};
  const std::size_t bytes =
      std::min(plugin.workspace_bytes(shape.count), SIZE_MAX - kAlignment) + kAlignment;
  return has(plugin, NMS_PLUGIN_CUDA) ? WorkspaceSize{.device = bytes}
                                      : WorkspaceSize{.host = bytes};
}

void run(const nms_plugin& plugin, const Call<float>& call) {
  const BoxInput<float>& input = call.input;
  const TypedRule<float>& rule = call.rule;
  const Workspace& workspace = call.workspace;
  std::byte* scratch = (has(plugin, NMS_PLUGIN_CUDA) ? workspace.device : workspace.host).data();
  const nms_plugin_call translated{
      .count = input.count,
      .boxes = reinterpret_cast<const float*>(input.boxes),
      .scores = input.scores,
      .classes = input.classes,
      .images = input.images,
      .iou_threshold = rule.given_threshold,
      .has_score_min = rule.has_score_min ? 1 : 0,
      .score_min = rule.score_min,
      .top_k = rule.top_k,
      .max_per_class = rule.max_per_class,
      .max_out = rule.max_out,
      .kept = call.output.rows,
      .kept_count = call.output.count,
      .workspace = scratch + -reinterpret_cast<std::uintptr_t>(scratch) % kAlignment,
      .stream = call.stream};
  if (const char* failure = plugin.run(&translated)) throw std::runtime_error(failure);
}

Method method_of(const nms_plugin& plugin) {
  const auto decline = [] { throw Skipped("takes only float32"); };
  return {{[&](const Shape& shape, const auto& rule) { return workspace_of(plugin, shape, rule); },
           [&](const Call<float>& call) { run(plugin, call); }},
          {[=](const Shape& /*shape*/, const auto& /*rule*/) { return decline(), WorkspaceSize{}; },
           [=](const Call<double>& /*call*/) { decline(); }}};
}

}  // namespace

Plugin load_plugin(const std::string& path) {
  try {
    const nms_plugin& plugin = description_in(path);
    const Device device = has(plugin, NMS_PLUGIN_CUDA) ? Device::cuda : Device::cpu;
    return {{plugin.name, device, method_of(plugin), "a plug-in"},
            has(plugin, NMS_PLUGIN_CLASSES),
            has(plugin, NMS_PLUGIN_IMAGES),
            has(plugin, NMS_PLUGIN_LIMITS)};
  } catch (const std::invalid_argument& error) {
    refuse("--plugin {}: {}", path, error.what());
  }
}

std::vector<Algorithm> with_plugins(std::span<const Algorithm> known,
                                    const std::vector<std::string>& paths) {
  std::vector<Algorithm> all(known.begin(), known.end());
  for (const std::string& path : paths) {
    const Algorithm added = load_plugin(path).algorithm;
    const auto is_namesake = [&](const Algorithm& other) { return other.name == added.name; };
    if (added.name == "all" || added.name == "peers" || added.name.starts_with("edge-") ||
        std::any_of(all.begin(), all.end(), is_namesake)) {
      refuse("--plugin {}: the name '{}' is taken", path, added.name);
    }
    all.push_back(added);
  }
  return all;
}

}  // namespace nms::harness
