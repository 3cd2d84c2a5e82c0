// The expected figures are those of pycocotools 2.0.11.
#include "harness/quality/truth.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "harness/running/temporary_folder.hpp"
#include "tests/support/catch.hpp"

namespace nms::test {
namespace {

using Json = nlohmann::json;
using Figures = std::array<double, 4>;

constexpr Box<float> kNear{0, 0, 10, 10};
constexpr Box<float> kFar{50, 50, 60, 60};

Json cat(int id, const Json& image) {
  return {{"id", id}, {"image_id", image}, {"category_id", 1}, {"bbox", {0, 0, 10, 10}}};
}

harness::Truth truth_of(const std::vector<Json>& objects,
                        const std::vector<Json>& images = {1, 2}) {
  Json file = {{"annotations", objects},
               {"categories", {{{"id", 1}, {"name", "cat"}}, {{"id", 2}, {"name", "dog"}}}}};
  for (const Json& id : images)
    file["images"].push_back({{"id", id}, {"file_name", "photos/p" + id.dump() + ".jpg"}});
  const harness::TemporaryFolder folder;
  std::ofstream(folder / "truth.json") << file;
  return harness::Truth(folder / "truth.json");
}

Figures rounded(const reports::Quality& quality) {
  Figures figures = {quality.ap, quality.ap50, quality.ap75, quality.recall};
  for (double& figure : figures) figure = std::round(figure * 1e6) / 1e6;
  return figures;
}

Figures of_all_rows(const harness::Truth& truth, const datasets::Loaded& loaded) {
  std::vector<std::int32_t> rows(loaded.set.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rounded(truth.quality_of<float>(loaded, rows, {}));
}

}  // namespace

TEST_CASE("quality passes over crowds and empty categories, and takes an answer's own scores") {
  Json crowd = cat(3, 1);
  crowd.update({{"bbox", {20, 20, 20, 20}}, {"iscrowd", 1}});
  const harness::Truth truth = truth_of({cat(1, 1), cat(2, 2), crowd});
  const datasets::Loaded loaded{
      {.boxes = {{22, 22, 26, 26}, {24, 24, 28, 28}, kFar, {0, 0, 10, 7.5}, kNear, kNear},
       .scores = {0.9, 0.8, 0.7, 0.7, 0.6, 0.9},
       .classes = {1, 1, 1, 1, 1, 2},
       .images = {1, 1, 2, 1, 2, 1}}};
  CHECK(of_all_rows(truth, loaded) == Figures{0.568317, 0.834983, 0.834983, 0.8});
  CHECK(rounded(truth.quality_of<float>(loaded, std::array{4, 2}, std::array{0.2F, 0.9F})) ==
        Figures{0.252475, 0.252475, 0.252475, 0.5});
  CHECK(rounded(truth.quality_of<float>(loaded, {}, {})) == Figures{});
}

TEST_CASE("the annotation with id 0 can be found, which pycocotools denies") {
  const datasets::Loaded loaded{{{kNear, kNear}, {0.9, 0.8}, {1, 1}, {1, 2}}};
  CHECK(of_all_rows(truth_of({cat(0, 1), cat(2, 2)}), loaded) == Figures{1, 1, 1, 1});
}

TEST_CASE("only the first 100 detections of an image and category count") {
  const auto found_as = [](std::size_t place) {
    datasets::Loaded loaded{
        {std::vector(place, kFar), std::vector(place, 0.5F), std::vector(place, 1)}};
    loaded.set.boxes.back() = kNear;
    return of_all_rows(truth_of({cat(1, 1)}, {1}), loaded);
  };
  CHECK(found_as(100) == Figures{0.01, 0.01, 0.01, 1});
  CHECK(found_as(101) == Figures{});
}

TEST_CASE("equal scores rank by image id, as a number or as text") {
  datasets::Loaded loaded{{{kNear, kNear}, {0.5, 0.5}, {1, 1}, {9, 10}}};
  const harness::Truth numbered = truth_of({cat(1, 9)}, {10, 9});
  CHECK(of_all_rows(numbered, loaded) == Figures{1, 1, 1, 1});
  loaded.set.classes = {0, 0};
  loaded.set.images = {0, 1};
  loaded.names = {.classes = {"cat"}, .images = {"9", "10"}};
  CHECK(of_all_rows(truth_of({cat(1, "9")}, {"9", "10"}), loaded) == Figures{0.5, 0.5, 0.5, 1});
  loaded.names.images = {"p9", "photos/p10.jpg"};
  CHECK(of_all_rows(numbered, loaded) == Figures{1, 1, 1, 1});
}

TEST_CASE("a set that cannot belong to the annotations is refused") {
  const harness::Truth truth = truth_of({cat(1, 1)});
  const auto match = [&](const datasets::BoxSet<float>& set) { truth.require_match<float>({set}); };
  CHECK_NOTHROW(match({{kNear}, {1}, {1}, {1}}));
  CHECK_THROWS_AS(match({{kNear}, {1}, {1}, {2}}), std::invalid_argument);
  CHECK_THROWS_AS(match({{kNear}, {1}, {1}, {3}}), std::invalid_argument);
  CHECK_THROWS_AS(match({{kNear}, {1}, {1}}), std::invalid_argument);
  CHECK_THROWS_AS(match({{kNear}, {1}, {}, {1}}), std::invalid_argument);
  CHECK_THROWS_AS(match({{kNear}, {1}, {5}, {1}}), std::invalid_argument);
  CHECK_THROWS_AS(match({{kNear}, {1}, {1}, {1}, {45}}), std::invalid_argument);
  CHECK_THROWS_AS(truth_of({}), std::invalid_argument);
}

}  // namespace nms::test
