// A camera stores the sensor's rows, and notes in EXIF which way up it was held.
#include <libexif/exif-data.h>

#include <memory>
#include <new>

#include "datasets/images/codecs.hpp"

namespace nms::datasets {
namespace {

constexpr int kAsStored = 1;

int orientation_in(std::string_view exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                   exif_data_unref);
  if (!data) throw std::bad_alloc();
  // Otherwise libexif adds and converts tags.
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  const std::string segment = std::string(kExifPrefix).append(exif);
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(segment.data()),
                      segment.size());
  // The next directory is the thumbnail's, which may have an orientation of its own.
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return kAsStored;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  // Some writers use this wider type, which viewers accept.
  return entry->format == EXIF_FORMAT_LONG ? exif_get_slong(entry->data, order) : kAsStored;
}

}  // namespace

Image as_displayed(Image stored, std::string_view exif) {
  const int orientation = exif.empty() ? kAsStored : orientation_in(exif);
  if (orientation <= kAsStored || orientation > 8) return stored;
  const bool swaps_axes = orientation >= 5;
  const bool reverses_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reverses_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image shown =
      swaps_axes ? Image(stored.height, stored.width) : Image(stored.width, stored.height);
  for (std::int32_t y = 0; y < stored.height; ++y) {
    const double* row = stored.row(reverses_y ? stored.height - 1 - y : y);
    for (std::int32_t x = 0; x < stored.width; ++x) {
      (swaps_axes ? shown.row(x)[y] : shown.row(y)[x]) = row[reverses_x ? stored.width - 1 - x : x];
    }
  }
  return shown;
}

}  // namespace nms::datasets
