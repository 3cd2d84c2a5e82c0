#include "harness/quality/annotations.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <unordered_set>

#include "datasets/input_error.hpp"

namespace nms::harness {
namespace {

Listed listed_of(const CocoEntry& entry) {
  Listed listed{entry.id(CocoEntry::kId)};
  const bool is_image = entry.list == CocoEntry::kImages;
  for (const auto& name : entry.fields.at(is_image ? CocoEntry::kFileName : CocoEntry::kName)) {
    if (name.text.empty() || name.number) continue;
    listed.names.push_back(name.text);
    if (is_image) listed.names.push_back(std::filesystem::path(name.text).stem().string());
  }
  return listed;
}

// An annotation whose ids are not yet resolved, since the image and category lists may come later.
struct Unplaced {
  Annotation object;
  std::string image;
  std::string category;
};

Unplaced unplaced_of(const CocoEntry& entry, std::unordered_set<std::string>& ids) {
  const auto [x, y, w, h] = entry.box();
  Annotation object{{.box = {x, y, x + w, y + h}, .box_area = w * h}};
  object.is_crowd = entry.has(CocoEntry::kCrowd) && entry.number(CocoEntry::kCrowd) != 0;
  const double area = entry.has(CocoEntry::kArea) ? entry.number(CocoEntry::kArea) : w * h;
  object.is_ignored = object.is_crowd || !is_scored_area(area);
  if (entry.has(CocoEntry::kId)) {
    const std::string& id = entry.id(CocoEntry::kId).text;
    // pycocotools would score the last of them in place of each.
    if (!ids.insert(id).second) entry.refuse(CocoEntry::kId, "unlike every other annotation's");
  }
  return {object, entry.id(CocoEntry::kImage).text, entry.id(CocoEntry::kCategory).text};
}

}  // namespace

Listing by_id(std::vector<Listed>& all) {
  std::sort(all.begin(), all.end(), [](const Listed& one, const Listed& other) {
    return std::tie(one.id.number, one.id.text) < std::tie(other.id.number, other.id.text);
  });
  Listing listing;
  for (const Listed& one : all) {
    if (listing.numbers.try_emplace(one.id.text, std::ssize(listing.ids)).second) {
      listing.ids.push_back(one.id.text);
    }
  }
  return listing;
}

void add_names(const std::vector<Listed>& all, Listing& listing) {
  std::unordered_map<std::string, std::int32_t> names;
  for (const Listed& one : all) {
    const std::int32_t number = listing.numbers.at(one.id.text);
    for (const std::string& name : one.names) {
      std::int32_t& known = names.try_emplace(name, number).first->second;
      if (known != number) known = -1;
    }
  }
  std::erase_if(names, [](const auto& name) { return name.second < 0; });
  listing.numbers.merge(names);
}

Annotations parse_annotations(std::string_view text) {
  std::vector<Listed> images;
  std::vector<Listed> categories;
  std::vector<Unplaced> unplaced;
  std::unordered_set<std::string> ids;
  for_each_entry(text, [&](const CocoEntry& entry) {
    if (entry.list == CocoEntry::kAnnotations) return unplaced.push_back(unplaced_of(entry, ids));
    (entry.list == CocoEntry::kImages ? images : categories).push_back(listed_of(entry));
  });

  Annotations read{by_id(images), by_id(categories)};
  for (Unplaced& one : unplaced) {
    const auto image = read.images.numbers.find(one.image);
    const auto category = read.categories.numbers.find(one.category);
    if (image == read.images.numbers.end()) read.unlisted_images.insert(one.image);
    if (category == read.categories.numbers.end()) read.unlisted_categories.insert(one.category);
    if (image == read.images.numbers.end() || category == read.categories.numbers.end()) continue;
    one.object.image = image->second;
    one.object.category = category->second;
    read.objects.push_back(one.object);
  }
  if (std::ranges::all_of(read.objects, &Annotation::is_ignored)) {
    datasets::refuse(
        "it has nothing to score: no annotation of a listed image and category, other than crowds");
  }
  add_names(images, read.images);
  add_names(categories, read.categories);
  return read;
}

}  // namespace nms::harness
