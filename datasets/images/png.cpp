#include <png.h>

#include <new>
#include <stdexcept>
#include <utility>

#include "datasets/images/codecs.hpp"
#include "datasets/input_error.hpp"

namespace nms::datasets {
namespace {

[[noreturn]] void on_error(png_structp /*png*/, const char* message) {
  refuse("cannot read this PNG: {}", message);
}

// These concern chunks that do not change the pixels.
void on_warning(png_structp /*png*/, const char* /*message*/) {}

void take_bytes(png_structp png, png_bytep to, std::size_t size) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (size > rest.size()) on_error(png, "it is truncated");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(to), size));
}

struct Decoder {
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
};

}  // namespace

// libpng's simplified reader would not do: it applies gamma to 16-bit values.
Image read_png(std::string_view bytes) {
  Decoder decoder;
  auto& [png, info] = decoder;
  if (info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, &bytes, take_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Image has lower ones.
  png_read_info(png, info);
  Image image(png_get_image_width(png, info), png_get_image_height(png, info));

  // Every kind of pixel becomes red, green, blue and alpha, of 16 big-endian bits each.
  constexpr std::size_t kPixelBytes = 8;
  png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  std::vector<png_byte> pixels(kPixelBytes * image.grey.size());
  std::vector<png_bytep> rows(image.height);
  for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &pixels[kPixelBytes * image.width * y];
  png_read_image(png, rows.data());
  png_read_end(png, info);

  for (std::size_t i = 0; i < image.grey.size(); ++i) {
    const auto channel = [&](std::size_t number) {
      return png_get_uint_16(&pixels[kPixelBytes * i + 2 * number]);
    };
    image.grey[i] = grey_of(channel(0), channel(1), channel(2), channel(3), 0xFFFF);
  }
  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  return as_displayed(std::move(image), {reinterpret_cast<const char*>(exif), exif_size});
}

std::string to_png(std::span<const std::uint8_t> rgb, std::int32_t width, std::int32_t height) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, rgb.data(), 0, nullptr) == 0) {
    throw std::runtime_error(fmt::format("libpng could not encode the image: {}", +image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace nms::datasets
