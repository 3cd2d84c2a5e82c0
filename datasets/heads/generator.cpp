#include "datasets/heads/generator.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "datasets/synthetic/random.hpp"

namespace nms::datasets {
namespace {

struct AnchorGrid {
  std::int32_t first;  // Its first anchor. The last grid may be cut short.
  std::int32_t side;   // In cells.
  double stride;
};

using AnchorGrids = std::array<AnchorGrid, 3>;

// The grids have 16, 4 and 1 cells for each of the coarsest.
AnchorGrids grids_for(std::int32_t anchors) {
  const auto side = static_cast<std::int32_t>(std::ceil(std::sqrt(anchors / 21.0)));
  return {{{0, 4 * side, 8}, {16 * side * side, 2 * side, 16}, {20 * side * side, side, 32}}};
}

struct Prediction {
  std::array<double, 4> box;  // cx, cy, w, h.
  double angle;
  double objectness;
  std::int32_t label = -1;  // Of the object that it predicts, if any.
  std::int32_t rival = -1;  // A class that the object is confused with.
};

// Each anchor predicts a box around its own cell.
std::vector<Prediction> background_of(std::int32_t anchors, bool is_trained, Random& random) {
  std::vector<Prediction> all;
  for (const auto& [first, side, stride] : grids_for(anchors)) {
    for (std::int32_t cell = 0; cell < side * side && first + cell < anchors; ++cell) {
      const std::int32_t row = cell / side;
      all.push_back(
          {{(cell % side + random.between(0, 1)) * stride, (row + random.between(0, 1)) * stride,
            random.between(2, 8) * stride, random.between(2, 8) * stride},
           random.between(-0.25, 0.75) * std::numbers::pi,
           is_trained ? random.between(0, 0.0009) : random.between(0.6, 1)});
    }
  }
  return all;
}

// The objectness halves with the square of a cell's distance, and is highest on `own_grid`.
void add_object(const Prediction& object, const AnchorGrids& grids, int own_grid,
                std::vector<Prediction>& all, Random& random) {
  constexpr int kReach = 2;  // In cells.
  constexpr int kWindow = 2 * kReach + 1;
  const auto [x, y, w, h] = object.box;
  for (int level = 0; level < std::ssize(grids); ++level) {
    const AnchorGrid& grid = grids.at(level);
    for (int cell = 0; cell < kWindow * kWindow; ++cell) {
      const int right = cell % kWindow - kReach;
      const int down = cell / kWindow - kReach;
      const int column = static_cast<int>(x / grid.stride) + right;
      const int row = static_cast<int>(y / grid.stride) + down;
      const std::int32_t anchor = grid.first + row * grid.side + column;
      if (std::min(column, row) < 0 || std::max(column, row) >= grid.side ||
          anchor >= std::ssize(all))
        continue;
      const int halvings = right * right + down * down + std::abs(level - own_grid);
      const double error = 0.02 * (1 + halvings);
      const Prediction one{{x + w * random.bell(error), y + h * random.bell(error),
                            w * (1 + random.bell(error)), h * (1 + random.bell(error))},
                           object.angle + random.bell(error),
                           std::ldexp(object.objectness * random.between(0.8, 1), -halvings),
                           object.label,
                           object.rival};
      if (one.objectness > all[anchor].objectness) all[anchor] = one;
    }
  }
}

void add_objects(std::int32_t classes, std::vector<Prediction>& all, Random& random) {
  const AnchorGrids grids = grids_for(static_cast<std::int32_t>(all.size()));
  const double extent = grids[0].side * grids[0].stride;
  for (std::size_t i = 0; i < (all.size() + 999) / 1000; ++i) {
    const int own_grid = random.below(3);
    const double stride = grids.at(own_grid).stride;
    const Prediction object{{random.between(0, extent), random.between(0, extent),
                             random.between(3, 10) * stride, random.between(3, 10) * stride},
                            random.between(-0.25, 0.75) * std::numbers::pi,
                            random.between(0.4, 1),
                            random.below(classes),
                            random.below(classes)};
    add_object(object, grids, own_grid, all, random);
  }
}

double probability_of(const Prediction& one, std::int32_t label, Random& random) {
  if (one.label < 0) return random.between(0.5, 1);
  if (label == one.label) return random.between(0.9, 1);
  return label == one.rival ? random.between(0.05, 0.3) : random.between(0, 0.001);
}

}  // namespace

void generate_head(const HeadSizes& sizes, bool is_trained, std::uint64_t seed,
                   HeadWriter& writer) {
  Random seeds(seed);
  for (std::int32_t image = 0; image < sizes.images; ++image) {
    Random random(seeds.bits());
    std::vector<Prediction> all = background_of(sizes.anchors, is_trained, random);
    if (is_trained) add_objects(sizes.classes, all, random);
    for (std::int32_t anchor = 0; anchor < sizes.anchors; ++anchor) {
      const Prediction& one = all[anchor];
      const auto objectness = static_cast<float>(one.objectness);
      std::array<float, 4> box{};
      std::ranges::transform(one.box, box.begin(),
                             [](double it) { return static_cast<float>(it); });
      writer.set_anchor({image, anchor}, box, objectness, static_cast<float>(one.angle));
      for (std::int32_t label = 0; label < sizes.classes; ++label) {
        writer.set_class({image, anchor}, label,
                         static_cast<float>(probability_of(one, label, random)), objectness);
      }
      for (std::int32_t channel = 0; channel < sizes.extras; ++channel)
        writer.set_extra({image, anchor}, channel, static_cast<float>(random.between(-2, 2)));
    }
  }
}

}  // namespace nms::datasets
