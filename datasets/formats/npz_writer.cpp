#include "datasets/formats/npz_writer.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <bit>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <tuple>

#include "datasets/formats/npy.hpp"

namespace nms::datasets {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are written as they lie");

using Members = std::map<std::string, std::string>;
using ZipSource = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

// Format 1.0: the magic, a version, the header's length, and a header padded to align the data.
template <class Item>
std::string to_npy(const std::vector<Item>& rows, const char* type, const char* columns = "") {
  constexpr std::size_t kHeaderLength = 128 - kNpyMagic.size() - 4;
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({},{}), }}", type, rows.size(), columns);
  std::string bytes(kNpyMagic);
  bytes += {1, 0, kHeaderLength, 0};
  bytes += fmt::format("{:<{}}\n", header, kHeaderLength - 1);
  bytes +=
      std::string_view(reinterpret_cast<const char*>(rows.data()), std::span(rows).size_bytes());
  return bytes;
}

// In one array, so that no reader can take a centre and a size for corners.
template <class T>
std::vector<std::array<T, 5>> with_angles(const BoxSet<T>& set) {
  std::vector<std::array<T, 5>> rows;
  rows.reserve(set.boxes.size());
  for (const auto& [x, y, width, height] : set.boxes) {
    rows.push_back({x, y, width, height, set.angles[rows.size()]});
  }
  return rows;
}

// All of it happens in memory, so a failure is no fault of the input.
void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("libzip could not build the archive");
}

ZipSource source_of(std::string_view bytes) {
  ZipSource source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr),
                   zip_source_free);
  require(source != nullptr);
  return source;
}

// Stored and with a fixed date: deflate's output and the clock would both vary.
void add_member(zip_t* archive, const std::string& name, std::string_view bytes) {
  constexpr zip_uint16_t kFirstOfJanuary1980 = 1 << 5 | 1;
  const ZipSource source = source_of(bytes);
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source.get(), 0);
  require(index >= 0);
  zip_source_keep(source.get());  // The archive has taken one reference.
  require(zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0);
  require(zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, kMemberAttributes) ==
          0);
  require(zip_file_set_dostime(archive, index, 0, kFirstOfJanuary1980, 0) == 0);
}

std::string to_zip(const Members& members) {
  const ZipSource buffer = source_of({});
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr);
  zip_source_keep(buffer.get());  // The archive has taken one reference.
  for (const auto& [name, bytes] : members) add_member(archive.get(), name, bytes);
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // Closing has freed it.

  zip_stat_t stat{};
  require(zip_source_stat(buffer.get(), &stat) == 0 && zip_source_open(buffer.get()) == 0);
  std::string bytes(stat.size, '\0');
  require(zip_source_read(buffer.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace

template <class T>
std::string to_npz(const BoxSet<T>& set) {
  const char* real = sizeof(T) == sizeof(float) ? "<f4" : "<f8";
  Members members;
  members["boxes.npy"] =
      set.angles.empty() ? to_npy(set.boxes, real, " 4") : to_npy(with_angles(set), real, " 5");
  members["scores.npy"] = to_npy(set.scores, real);
  if (!set.classes.empty()) members["classes.npy"] = to_npy(set.classes, "<i4");
  if (!set.images.empty()) members["images.npy"] = to_npy(set.images, "<i4");
  return to_zip(members);
}

template std::string to_npz(const BoxSet<float>&);
template std::string to_npz(const BoxSet<double>&);

}  // namespace nms::datasets
