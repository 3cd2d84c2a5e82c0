// Streams the entries of a COCO annotations file, without their segmentations.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nms::harness {

// An image, category or annotation. The accessors throw std::invalid_argument, naming the field.
struct CocoEntry {
  enum List { kImages, kCategories, kAnnotations };
  static constexpr std::array<std::string_view, 3> kLists = {"images", "categories", "annotations"};

  enum Key { kId, kName, kFileName, kImage, kCategory, kBox, kArea, kCrowd };
  static constexpr std::array<std::string_view, 8> kKeys = {
      "id", "name", "file_name", "image_id", "category_id", "bbox", "area", "iscrowd"};

  // Both members are empty for a JSON type that no field accepts.
  struct Value {
    std::optional<double> number{};
    std::string text{};  // Also set for whole numbers, which can be ids.
  };

  bool has(Key key) const { return !fields.at(key).empty(); }
  const Value& id(Key key) const;  // The result's text is never empty.
  double number(Key key) const;
  std::array<double, 4> box() const;
  [[noreturn]] void refuse(Key key, std::string_view expected) const;

  List list = kImages;
  std::size_t index = 0;
  std::array<std::vector<Value>, kKeys.size()> fields{};
};

// Visits entries in file order. Throws std::invalid_argument unless the text has all three lists.
void for_each_entry(std::string_view text, const std::function<void(const CocoEntry&)>& take);

}  // namespace nms::harness
