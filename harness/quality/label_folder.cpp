#include "harness/quality/label_folder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "algorithms/pair_test.hpp"
#include "harness/checking/hashes.hpp"

namespace nms::harness {
namespace {

// A table or JSON stores the image 000139 as the number 139.
std::string without_leading_zeros(const std::string& stem) {
  if (stem.find_first_not_of("0123456789") != std::string::npos) return stem;
  return stem.substr(std::min(stem.find_first_not_of('0'), stem.size() - 1));
}

}  // namespace

Annotations annotations_of(const datasets::YoloLabels& labels) {
  const auto& [objects, names] = labels;
  std::vector<Listed> images;
  images.reserve(names.images.size());
  for (const std::string& stem : names.images)
    images.push_back({{.text = stem}, {without_leading_zeros(stem)}});

  std::set<std::int32_t> classes(objects.classes.begin(), objects.classes.end());
  for (std::int32_t number = 0; number < std::ssize(names.classes); ++number)
    classes.insert(number);
  std::vector<Listed> categories;
  for (const std::int32_t number : classes) {
    categories.push_back({{number, std::to_string(number)}});
    if (number < std::ssize(names.classes)) categories.back().names = {names.classes[number]};
  }

  Annotations read{
      .images = by_id(images), .categories = by_id(categories), .is_label_folder = true};
  for (std::int32_t row = 0; row < objects.size(); ++row) {
    const Box<double>& box = objects.boxes[row];
    read.objects.push_back(
        {{read.categories.numbers.at(std::to_string(objects.classes[row])),
          read.images.numbers.at(names.images[objects.images[row]]), box, area(box)}});
  }
  add_names(images, read.images);
  add_names(categories, read.categories);
  return read;
}

std::string sha256_of(const datasets::YoloLabels& labels) {
  return text_sha256(fmt::format("{}\n{}\n{}", input_sha256(labels.objects),
                                 fmt::join(labels.names.images, "/"),
                                 fmt::join(labels.names.classes, "\n")));
}

}  // namespace nms::harness
