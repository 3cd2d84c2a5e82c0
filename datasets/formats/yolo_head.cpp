#include "datasets/formats/yolo_head.hpp"

#include <cmath>

#include "datasets/formats/array.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

constexpr double kSlack = 0.01;  // Quantised and approximate sigmoids overshoot a little.

bool is_no_score(double value) { return value < -kSlack || value > 1 + kSlack; }

struct Layout {
  std::size_t batch;
  std::size_t anchors;
  std::size_t channels;
  std::size_t first_class;
  bool anchors_last;

  std::size_t classes() const { return channels - first_class; }

  // `anchor` counts through the whole batch.
  std::size_t index_of(std::size_t anchor, std::size_t channel) const {
    if (!anchors_last) return anchor * channels + channel;
    return (anchor / anchors * channels + channel) * anchors + anchor % anchors;
  }
};

Layout layout_of(const NpyReader& array, Head head) {
  const auto& shape = array.shape();
  Layout layout{shape.size() == 3 ? shape[0] : 1, shape[shape.size() - 2], shape.back(),
                head == Head::yolov5 ? 5U : 4U, head == Head::yolov8};
  if (layout.anchors_last) std::swap(layout.anchors, layout.channels);
  if (layout.channels <= layout.first_class) {
    refuse("as this head, its shape {} leaves no room for classes", array.shape_text());
  }
  return layout;
}

std::size_t checked_rows_per_anchor(const Layout& layout, const ReadOptions& options) {
  const std::size_t rows = options.multi_label ? layout.classes() : 1;
  for (const std::size_t factor :
       {layout.batch, layout.anchors, layout.batch * layout.anchors, rows}) {
    require_within_row_limit(factor);  // So that no product overflows.
  }
  require_within_row_limit(layout.batch * layout.anchors * rows);
  return rows;
}

template <class T>
class HeadValues {
 public:
  HeadValues(std::vector<T> values, const Layout& layout)
      : layout_(layout), values_(std::move(values)) {}

  T at(std::size_t anchor, std::size_t channel) const {
    return values_[layout_.index_of(anchor, channel)];
  }

  // The product of two float32 values is exact in float64, so it suits either precision.
  double score(std::size_t anchor, std::size_t label) const {
    const double score = probability(anchor, layout_.first_class + label);
    return layout_.first_class == 5 ? score * probability(anchor, 4) : score;
  }

  // The first of equals. A NaN wins, so that it is reported and not hidden.
  std::size_t best_class(std::size_t anchor) const {
    std::size_t best = 0;
    auto best_score = static_cast<T>(score(anchor, 0));
    for (std::size_t label = 1; label < layout_.classes(); ++label) {
      const auto next = static_cast<T>(score(anchor, label));
      if (next > best_score || std::isnan(next))
        std::tie(best, best_score) = std::pair{label, next};
    }
    return best;
  }

 private:
  // Anything else shows a wrong layout, logits, or masks or keypoints after the classes.
  T probability(std::size_t anchor, std::size_t channel) const {
    const T value = at(anchor, channel);
    if (is_no_score(value)) {
      refuse(
          "channel {} of anchor {} is {}, not a score from 0 to 1; check --head, apply the "
          "sigmoid, or cut off mask and keypoint channels; oriented heads are not read",
          channel, anchor % layout_.anchors, value);
    }
    return value;
  }

  Layout layout_;
  std::vector<T> values_;
};

// T is the narrowest type that holds the array's values.
template <class T>
Table read_in(const NpyReader& array, const Layout& layout, std::size_t rows_per_anchor) {
  std::vector<T> items(layout.batch * layout.anchors * layout.channels);
  bool is_float32 = true;
  array.read_items([&](std::size_t i, double value) {
    items[i] = static_cast<T>(value);
    is_float32 &= static_cast<float>(value) == value;
  });
  const HeadValues<T> values(std::move(items), layout);

  Table table{.rows = layout.batch * layout.anchors * rows_per_anchor, .box_is_certain = true};
  for (const char* name : {"cx", "cy", "w", "h", "score", "class"}) {
    table.named.push_back({.name = name, .is_float32 = is_float32 || array.fits_float32()});
    table.named.back().numbers.reserve(table.rows);
  }
  for (std::size_t anchor = 0; anchor < layout.batch * layout.anchors; ++anchor) {
    const std::size_t first = rows_per_anchor > 1 ? 0 : values.best_class(anchor);
    for (std::size_t label = first; label < first + rows_per_anchor; ++label) {
      for (std::size_t i = 0; i < 4; ++i) table.named[i].numbers.push_back(values.at(anchor, i));
      table.named[4].numbers.push_back(values.score(anchor, label));
      table.named[5].numbers.push_back(static_cast<double>(label));
    }
  }
  add_batch_axis(table, layout.batch);
  return table;
}

}  // namespace

Table read_head(const NpyReader& array, std::uint64_t bytes, const ReadOptions& options) {
  const Layout layout = layout_of(array, options.head.value());
  const std::size_t rows_per_anchor = checked_rows_per_anchor(layout, options);
  require_items(array, bytes);
  return (array.fits_float32() ? read_in<float> : read_in<double>)(array, layout, rows_per_anchor);
}

HeadHints::HeadHints(const NpyReader& array)
    : rows_(array.shape().end()[-2]),
      columns_(array.shape().back()),
      fits_channels_first_(rows_ > 4),
      fits_channels_last_(columns_ > 4) {}

void HeadHints::see(std::size_t index, double value) {
  const bool is_below_box = index / columns_ % rows_ >= 4;
  has_values_below_box_ |= is_below_box && value != 0;
  if (!is_no_score(value)) return;
  fits_channels_first_ &= !is_below_box;
  fits_channels_last_ &= index % columns_ < 4;
}

std::string HeadHints::advice() const {
  Cells choices;
  if (fits_channels_first_ && has_values_below_box_) {
    choices.push_back(fmt::format("--head yolov8 for [B,4+C,A] with C = {}", rows_ - 4));
  }
  if (fits_channels_last_) {
    choices.push_back(
        fmt::format("--head yolov8-transposed for [B,A,4+C] with C = {}", columns_ - 4));
  }
  if (fits_channels_last_ && columns_ > 5) {
    choices.push_back(fmt::format("--head yolov5 for [B,A,5+C] with C = {}", columns_ - 5));
  }
  if (choices.empty()) return "; no --head fits, since a raw head's class scores lie from 0 to 1";
  return fmt::format("; for a raw head give {}", fmt::join(choices, ", or "));
}

void require_no_head_options(const ReadOptions& options) {
  if (options.head || options.multi_label) {
    refuse(
        "--head and --multi-label are for a raw YOLO head in an .npy or .npz file, and "
        "--multi-label needs --head");
  }
}

}  // namespace nms::datasets
