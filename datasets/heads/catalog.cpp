#include "datasets/heads/catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "algorithms/find_named.hpp"
#include "datasets/formats/file.hpp"
#include "datasets/heads/coco32.hpp"
#include "datasets/heads/generator.hpp"
#include "datasets/name_parameters.hpp"

namespace nms::datasets {
namespace {

constexpr auto kBuiltInHeads = std::to_array<BuiltInHead>({
    {"coco32", "YOLOX-Nano on 32 COCO photographs"},
    {"trained", "generated, with an object for every 1,000 anchors"},
    {"trained-obb", "the same with oriented boxes", Layout::yolov8_obb},
    {"untrained", "generated, and every score is above 0.25"},
});

const BuiltInHead* built_in_head(const std::string& name) {
  const auto* found =
      std::ranges::find(kBuiltInHeads, name.substr(0, name.find(':')), &BuiltInHead::name);
  return found != kBuiltInHeads.end() ? found : nullptr;
}

HeadSet recorded_images(std::string_view rest, Layout layout, HeadType type,
                        std::optional<std::int32_t> num_classes) {
  HeadSizes sizes = kCoco32;
  sizes.images = take_parameter(rest, "number of images", 1, kCoco32.images, kCoco32.images);
  const std::int32_t first =
      take_parameter(rest, "first image", 0, 0, kCoco32.images - sizes.images);
  if (!rest.empty()) refuse("it is written coco32[:IMAGES[:FIRST]]");
  if (layout == Layout::yolov8_obb) refuse("it has no angles; trained-obb is an oriented head");
  HeadWriter writer(sizes, layout, type, num_classes);
  expand_coco32(first, sizes.images, writer);
  HeadSet set = std::move(writer).finish();
  set.first_image = first;
  return set;
}

HeadSizes generated_sizes(std::string_view rest) {
  const HeadSizes sizes{take_parameter(rest, "number of images", 1, 1),
                        take_parameter(rest, "number of anchors", 0, kCoco32.anchors),
                        take_parameter(rest, "class count", 1, kCoco32.classes),
                        take_parameter(rest, "number of extra channels", 0, 0)};
  if (!rest.empty()) refuse("it is written NAME[:IMAGES[:ANCHORS[:CLASSES[:EXTRAS]]]]");
  return sizes;
}

HeadSet find_head(const std::string& name, std::uint64_t seed, const ReadOptions& options,
                  std::optional<HeadType> type) {
  const BuiltInHead* const known = built_in_head(name);
  if (known == nullptr) {
    if (std::error_code absent; name != kStandardInput && !std::filesystem::exists(name, absent))
      refuse("no such file or head; the heads are {}", names_in(built_in_heads()));
    return read_head_file(name, options, type);
  }
  const std::string_view rest = std::string_view(name).substr(known->name.size());
  const Layout layout = options.head.value_or(known->layout);
  if (known->layout == Layout::yolov8_obb && layout != known->layout)
    refuse("the {} layout has no place for its angles", name_of(layout));
  if (known->name == "coco32")
    return recorded_images(rest, layout, type.value_or(HeadType::f32), options.num_classes);
  const HeadSizes sizes = generated_sizes(rest);
  HeadWriter writer(sizes, layout, type.value_or(HeadType::f32), options.num_classes);
  generate_head(sizes, known->name != "untrained", seed, writer);
  return std::move(writer).finish();
}

}  // namespace

std::span<const BuiltInHead> built_in_heads() { return kBuiltInHeads; }

bool is_built_in_head(const std::string& name) { return built_in_head(name) != nullptr; }

HeadSet load_head(const std::string& name, std::uint64_t seed, const ReadOptions& options,
                  std::optional<HeadType> type) {
  try {
    return find_head(name, seed, options, type);
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", name == kStandardInput ? "standard input" : name, error.what());
  }
}

}  // namespace nms::datasets
