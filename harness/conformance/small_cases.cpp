// Small cases, each aimed at one common implementation mistake. field.json has more.
#include <cmath>

#include "harness/conformance/suite.hpp"

namespace nms::harness {
namespace {

// x1, y1, x2, y2, score, and optionally class and image.
using Table = std::vector<std::vector<double>>;

void add(Suite& suite, const char* name, const char* why, const Table& table,
         double threshold = 0.5) {
  datasets::BoxSet<double> set;
  for (const std::vector<double>& row : table) {
    set.boxes.push_back({row[0], row[1], row[2], row[3]});
    set.scores.push_back(row[4]);
    if (row.size() > 5) set.classes.push_back(static_cast<std::int32_t>(row[5]));
    if (row.size() > 6) set.images.push_back(static_cast<std::int32_t>(row[6]));
  }
  suite.add(name, why, set, threshold);
}

void add_scores(Suite& suite) {
  add(suite, "tie_orders_output", "Boxes that lie apart and tie are listed by row.",
      {{0, 0, 10, 10, 0.5}, {50, 0, 60, 10, 0.5}, {100, 0, 110, 10, 0.5}});
  add(suite, "tie_against_position", "Of two that tie, the lower row wins, wherever it lies.",
      {{2, 0, 22, 20, 0.5}, {0, 0, 20, 20, 0.5}, {60, 0, 80, 20, 0.25}, {62, 0, 82, 20, 0.25}});
  add(suite, "negative_scores", "Logits are scores too.",
      {{0, 0, 20, 20, -3.5}, {1, 0, 21, 20, -0.25}, {50, 0, 70, 20, -7}, {90, 0, 110, 20, 2.5}});
  add(suite, "score_of_zero", "A kernel that marks dead boxes by a score of 0 loses a live one.",
      {{0, 0, 20, 20, 0.75}, {50, 0, 70, 20, 0}, {90, 0, 110, 20, -0.5}});
  add(suite, "score_of_minus_one", "Likewise for a mark of -1.",
      {{0, 0, 20, 20, 0.75}, {50, 0, 70, 20, -1}, {90, 0, 110, 20, -2}});
  add(suite, "scores_one_step_apart", "They differ only in float32's last place.",
      {{0, 0, 20, 20, 0.75}, {1, 0, 21, 20, std::nextafter(0.75F, 1.0F)}});
  add(suite, "low_scores", "A built-in score filter drops some.",
      {{0, 0, 9, 9, 0.9},
       {20, 0, 29, 9, 0.26},
       {40, 0, 49, 9, 0.24},
       {60, 0, 69, 9, 0.051},
       {80, 0, 89, 9, 0.049},
       {100, 0, 109, 9, 0.011},
       {120, 0, 129, 9, 0.009},
       {140, 0, 149, 9, 0.0011},
       {160, 0, 169, 9, 0.0009},
       {180, 0, 189, 9, 0.00001}});
  add(suite, "rising_scores", "The best box comes last.",
      {{0, 0, 20, 20, 0.3}, {2, 0, 22, 20, 0.6}, {60, 0, 80, 20, 0.7}, {4, 0, 24, 20, 12}});
}

void add_shapes(Suite& suite) {
  add(suite, "box_within_box", "Their IoU is 0.09, though one lies wholly in the other.",
      {{0, 0, 100, 100, 0.9}, {30, 30, 60, 60, 0.8}});
  add(suite, "diagonal_neighbours", "Unclamped, two negative sides make an intersection.",
      {{0, 0, 10, 10, 0.9}, {19, 19, 29, 29, 0.8}});
  add(suite, "plus_one_on_pixels", "Their IoU is 0.47, and 0.53 if each side is one longer.",
      {{0, 0, 11, 11, 0.9}, {4, 0, 15, 11, 0.8}, {50, 0, 53, 3, 0.7}, {51, 0, 54, 4, 0.6}});
  add(suite, "tiny_boxes", "An epsilon in the union outweighs these areas.",
      {{0.5, 0.5, 0.502, 0.502, 0.9},
       {0.5001, 0.5, 0.5021, 0.502, 0.8},
       {0.25, 0.25, 0.2508, 0.2508, 0.7},
       {0.25004, 0.25, 0.25084, 0.2508, 0.6},
       {0.125, 0.125, 0.1252, 0.1252, 0.55},
       {0.12501, 0.125, 0.12521, 0.1252, 0.5},
       {0.001, 0.001, 0.00102, 0.00102, 0.45},
       {0.001001, 0.001, 0.001021, 0.00102, 0.4}});
  add(suite, "tiny_copies", "Likewise. The second pair survives a cast to integers, as a pixel.",
      {{0, 0, 0.00001, 0.00001, 0.9},
       {0, 0, 0.00001, 0.00001, 0.8},
       {0.999, 0.999, 1.001, 1.001, 0.7},
       {0.999, 0.999, 1.001, 1.001, 0.6}});
  add(suite, "normalised_boxes",
      "An epsilon outweighs only the second pair; +1 or integers spoil all.",
      {{0.1, 0.1, 0.3, 0.3, 0.9},
       {0.11, 0.1, 0.31, 0.3, 0.8},
       {0.6, 0.6, 0.6005, 0.6005, 0.7},
       {0.60002, 0.6, 0.60052, 0.6005, 0.6},
       {0.5, 0.1, 0.7, 0.3, 0.5}});
  add(suite, "far_from_the_origin", "float16 has steps of 4 here, and integers lose the fractions.",
      {{5000, 3000, 5006, 3006, 0.9},
       {5001.75, 3000, 5007.75, 3006, 0.8},
       {6000.25, 3000, 6006.25, 3006, 0.7},
       {6002.5, 3000, 6008.5, 3006, 0.6}});
  add(suite, "huge_boxes", "Their areas overflow int32.",
      {{0, 0, 60000, 60000, 0.9}, {2000, 0, 62000, 60000, 0.8}, {0, 0, 60000, 20000, 0.7}});
  add(suite, "negative_coordinates", "Clipping to the image changes the overlaps.",
      {{-90, -90, -30, -30, 0.9},
       {-85, -90, -25, -30, 0.8},
       {-80, 0, 20, 20, 0.7},
       {0, 0, 20, 20, 0.6}});
  add(suite, "flipped_in_one_axis", "A flipped box overlaps nothing, unless corners are repaired.",
      {{10, 10, 50, 50, 0.9}, {50, 10, 10, 50, 0.8}, {10, 50, 50, 10, 0.7}});
  add(suite, "empty_boxes_apart", "OpenCV has two empty boxes overlap at any distance.",
      {{5, 5, 5, 5, 0.9}, {80, 80, 80, 90, 0.8}});
  add(suite, "empty_box_among_others", "It overlaps nothing, so it stays.",
      {{0, 0, 20, 20, 0.9}, {50, 0, 50, 20, 0.8}, {90, 0, 110, 20, 0.7}});
  add(suite, "threshold_one", "No IoU is above 1, so even equal boxes stay.",
      {{3, 4, 33, 44, 0.9}, {3, 4, 33, 44, 0.8}}, 1);
}

void add_groups(Suite& suite) {
  add(suite, "classes_keep_apart", "One box in three classes, and again in one of them.",
      {{0, 0, 40, 40, 0.6, 7},
       {0, 0, 40, 40, 0.9, 2},
       {0, 0, 40, 40, 0.7, 0},
       {1, 0, 41, 40, 0.8, 7}});
  add(suite, "ties_across_classes", "Equal scores are listed by row, whatever their classes.",
      {{50, 0, 60, 10, 0.5, 2}, {100, 0, 110, 10, 0.5, 0}, {0, 0, 10, 10, 0.5, 1}});
  add(suite, "ties_within_and_across", "Likewise where one of them is suppressed.",
      {{0, 0, 20, 20, 0.5, 1}, {0, 0, 20, 20, 0.5, 0}, {1, 0, 21, 20, 0.5, 1}});
  add(suite, "class_offset_meets", "An offset of the largest coordinate plus 1 makes them meet.",
      {{20, 20, 99, 99, 0.6, 0}, {-80, -80, -1, -1, 0.7, 1}, {-80, 20, -40, 60, 0.8, 1}});
  add(suite, "wide_class_numbers", "They are equal in their low 8 or 16 bits.",
      {{0, 0, 40, 40, 0.9, 1}, {0, 0, 40, 40, 0.8, 257}, {0, 0, 40, 40, 0.7, 65537}});
  add(suite, "class_offset_4096", "A fixed offset of 4,096 moves one box onto the other.",
      {{4106, 4106, 4146, 4146, 0.9, 0}, {10, 10, 50, 50, 0.8, 1}});
  add(suite, "class_offset_7680", "Likewise for 7,680.",
      {{7690, 7690, 7730, 7730, 0.9, 0}, {10, 10, 50, 50, 0.8, 1}});
  add(suite, "class_offset_rounds", "An offset of millions leaves no fractions of a pixel.",
      {{10.2, 10, 13.2, 13, 0.9, 999},
       {11.15, 10, 14.15, 13, 0.8, 999},
       {30.4, 10, 33.4, 13, 0.7, 999},
       {31.45, 10, 34.45, 13, 0.6, 999},
       {9000, 9000, 9040, 9040, 0.5, 0}});
  add(suite, "images_keep_apart", "Each image has the same two objects.",
      {{0, 0, 40, 40, 0.9, 0, 0},
       {1, 0, 41, 40, 0.8, 0, 0},
       {0, 0, 40, 40, 0.6, 0, 1},
       {1, 0, 41, 40, 0.7, 0, 1},
       {0, 0, 40, 40, 0.5, 0, 2},
       {80, 0, 120, 40, 0.4, 0, 2}});
  add(suite, "images_interleaved", "The answer lists the lower image first. Numbers have gaps.",
      {{0, 0, 40, 40, 0.9, 0, 12},
       {60, 0, 100, 40, 0.5, 0, 3},
       {1, 0, 41, 40, 0.8, 0, 12},
       {120, 0, 160, 40, 0.6, 0, 3}});
  add(suite, "classes_in_images", "A group is an image and a class, not their sum.",
      {{0, 0, 40, 40, 0.9, 1, 0},
       {0, 0, 40, 40, 0.8, 0, 1},
       {0, 0, 40, 40, 0.7, 1, 1},
       {0, 0, 40, 40, 0.6, 0, 0},
       {1, 0, 41, 40, 0.5, 1, 1}});
}

}  // namespace

void add_small_cases(Suite& suite) {
  add_scores(suite);
  add_shapes(suite);
  add_groups(suite);
}

}  // namespace nms::harness
