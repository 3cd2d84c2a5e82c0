#include "datasets/catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "algorithms/find_named.hpp"
#include "datasets/columns/boxes.hpp"
#include "datasets/formats/file.hpp"
#include "datasets/formats/npz.hpp"
#include "datasets/heads/catalog.hpp"
#include "datasets/images/catalog.hpp"
#include "datasets/name_parameters.hpp"
#include "datasets/recorded/recorded.hpp"
#include "datasets/shape_names.hpp"
#include "datasets/synthetic/generators.hpp"

namespace nms::datasets {
namespace {

std::vector<std::string> recorded_names_and(std::span<const Generator> chosen) {
  std::vector<std::string> names;
  for (const Recorded& recorded : recorded_sets()) names.emplace_back(recorded.name);
  for (const Generator& generator : chosen) names.emplace_back(generator.name);
  return names;
}

void require_shape(BoxShape own, std::optional<BoxShape> named) {
  if (!named || named == own) return;
  if (named == BoxShape::rotated)
    throw NoAngles("it has no angles; the generator aerial has rotated boxes");
  refuse("it has {}, not {}; the generator {} has those", names_of(own).plural,
         names_of(*named).plural, names_of(*named).generator);
}

std::optional<Loaded> built_in(const std::string& name, std::uint64_t seed,
                               std::optional<BoxShape> shape) {
  const std::string_view stem = std::string_view(name).substr(0, name.find(':'));
  std::string_view rest = std::string_view(name).substr(stem.size());
  for (const Recorded& recorded : recorded_sets()) {
    if (recorded.name != stem) continue;
    if (!rest.empty()) refuse("a recorded set has a fixed size; only generators take parameters");
    require_shape(BoxShape::axis_aligned, shape);
    return std::get<Loaded>(boxes_in(read_npz(recorded.npz, {}), {}, Precision::f32));
  }
  for (const Generator& generator : all_generators()) {
    if (generator.name != stem) continue;
    const std::int32_t count =
        take_parameter(rest, "size", 0, generator.default_count, generator.most_count);
    const std::int32_t classes = take_parameter(rest, "class count", 1, 1);
    if (!rest.empty()) refuse("a generator is written NAME[:N[:CLASSES]]");
    if (shape == BoxShape::rotated && generator.generate_rotated != nullptr)
      return Loaded{generator.generate_rotated(count, classes, seed)};
    require_shape(generator.generate(0, 1, seed).box_shape(), shape);
    return Loaded{generator.generate(count, classes, seed)};
  }
  return std::nullopt;
}

AnyLoaded find(const std::string& name, std::uint64_t seed, const ReadOptions& options,
               std::optional<Precision> precision) {
  if (std::optional<Loaded> loaded = built_in(name, seed, options.named_shape())) {
    if (options.columns || options.head || options.multi_label || options.num_classes ||
        !options.side_files().empty()) {
      loaded->warnings.emplace_back("a built-in set ignores the options for reading a file");
    }
    if (precision != Precision::f64) return std::move(*loaded);
    return LoadedAs<double>{converted<double>(loaded->set), loaded->warnings};
  }
  if (is_built_in_head(name)) refuse("it is a head, which only the head methods of `run` take");
  std::error_code ignored;
  if (name != kStandardInput &&
      std::filesystem::status(name, ignored).type() == std::filesystem::file_type::not_found) {
    refuse(
        "no such file or data set; the box sets are {}; for edges there are {}; "
        "the heads are {}",
        fmt::join(built_in_names(), ", "), fmt::join(scene_names(), ", "),
        names_in(built_in_heads()));
  }
  ReadOptions reading = options;
  reading.rotated |= options.head == Layout::yolov8_obb || options.shape == BoxShape::rotated;
  return boxes_in(read_file(name, reading), reading, precision);
}

}  // namespace

std::vector<std::string> default_names() { return recorded_names_and(default_generators()); }

std::vector<std::string> built_in_names() { return recorded_names_and(all_generators()); }

bool is_built_in(const std::string& name) {
  return std::ranges::count(built_in_names(), name.substr(0, name.find(':'))) > 0;
}

AnyLoaded load_any(const std::string& name, std::uint64_t seed, const ReadOptions& options,
                   std::optional<Precision> precision) {
  const std::string_view shown = name == kStandardInput ? "standard input" : std::string_view(name);
  try {
    return find(name, seed, options, precision);
  } catch (const NoAngles& error) {
    throw NoAngles(fmt::format("{}: {}", shown, error.what()));
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", shown, error.what());
  }
}

RecordedSettings recorded_settings(const std::string& name) {
  if (is_built_in(name) || is_built_in_head(name)) return {};
  try {
    return parse_settings(read_settings(name));
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", name, error.what());
  }
}

std::optional<std::string> at_size(const std::string& name, std::int32_t size) {
  const std::size_t colon = name.find(':');
  const std::size_t classes = colon == std::string::npos ? colon : name.find(':', colon + 1);
  for (const Generator& generator : all_generators()) {
    if (generator.name != name.substr(0, colon)) continue;
    return fmt::format("{}:{}{}", generator.name, size,
                       name.substr(std::min(classes, name.size())));
  }
  return std::nullopt;
}

}  // namespace nms::datasets
