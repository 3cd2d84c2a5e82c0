#include "harness/plugins/plugin.hpp"

#include <dlfcn.h>

#include <cstddef>
#include <cstring>
#include <filesystem>
#include <regex>
#include <set>

#include "algorithms/ieee_mode.hpp"
#include "datasets/input_error.hpp"
#include "harness/contestants/python.hpp"
#include "harness/plugins/plugin_call.hpp"

namespace nms::harness {
namespace {

using datasets::refuse;

constexpr std::uint32_t kVersion1Features =
    NMS_PLUGIN_CLASSES | NMS_PLUGIN_IMAGES | NMS_PLUGIN_LIMITS | NMS_PLUGIN_CUDA;
constexpr std::uint32_t kAnswerForms = NMS_PLUGIN_MASK | NMS_PLUGIN_BOXES;
constexpr std::uint32_t kAllFeatures =
    kVersion1Features | NMS_PLUGIN_FLOAT64 | NMS_PLUGIN_ANY_ORDER | kAnswerForms;

const nms_plugin* exported_by(const std::string& path) {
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
  return plugin;
}

// A plug-in of version 1 has a shorter struct, and nothing beyond its end may be read.
nms_plugin checked_copy(const nms_plugin* exported) {
  const std::uint32_t version = exported->version;
  if (version < 1 || version > NMS_PLUGIN_VERSION) {
    refuse("it is built for version {} of the interface, and this program takes versions 1 to {}",
           version, NMS_PLUGIN_VERSION);
  }
  nms_plugin plugin{};
  std::memcpy(&plugin, exported, version == 1 ? offsetof(nms_plugin, declines) : sizeof plugin);
  if ((plugin.features & ~(version == 1 ? kVersion1Features : kAllFeatures)) != 0)
    refuse("it declares an unknown feature");
  if ((plugin.features & kAnswerForms) == kAnswerForms)
    refuse(
        "it declares both NMS_PLUGIN_MASK and NMS_PLUGIN_BOXES, but can answer in only one form");
  if (plugin.run == nullptr) refuse("it has no run function");
  if (plugin.name == nullptr || !std::regex_match(plugin.name, std::regex("[\\w.+-]{1,64}"))) {
    refuse("its name must be 1 to 64 letters, digits, '-', '_', '.' and '+'");
  }
  return plugin;
}

}  // namespace

Plugin load_plugin(const std::string& path) {
  try {
    const nms_plugin description = checked_copy(exported_by(path));
    return {description, algorithm_of(description)};
  } catch (const std::invalid_argument& error) {
    refuse("--plugin {}: {}", path, error.what());
  }
}

std::vector<Plugin> load_plugins(const std::vector<std::string>& paths,
                                 std::span<const Algorithm> known) {
  std::set<std::string> names = {"all", "peers"};
  for (const Algorithm& algorithm : known) names.insert(algorithm.name);
  for (const Peer& peer : peers()) names.insert(peer.name());
  std::vector<Plugin> plugins;
  for (const std::string& path : paths) {
    const std::string& name = plugins.emplace_back(load_plugin(path)).algorithm.name;
    if (name.starts_with("edge-") || !names.insert(name).second)
      refuse("--plugin {}: the name '{}' is taken", path, name);
  }
  return plugins;
}

}  // namespace nms::harness
