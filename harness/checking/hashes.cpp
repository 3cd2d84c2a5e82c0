#include "harness/checking/hashes.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <bit>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace nms::harness {
namespace {

static_assert(std::endian::native == std::endian::little,
              "input hashes are of little-endian bytes");

class Sha256 {
 public:
  Sha256() { require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }

  template <class Items>
  void add(const Items& items) {
    require(EVP_DigestUpdate(context_.get(), items.data(), std::span(items).size_bytes()) == 1);
  }

  template <class Items>
  void add_column(std::string_view name, const Items& column) {
    if (column.empty()) return;
    add(name);
    add(column);
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  static void require(bool succeeded) {
    if (!succeeded) throw std::runtime_error("OpenSSL could not compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

}  // namespace

template <class T>
std::string input_sha256(const datasets::BoxSet<T>& set) {
  Sha256 hash;
  hash.add_column("boxes", set.boxes);
  hash.add_column("scores", set.scores);
  hash.add_column("classes", set.classes);
  hash.add_column("images", set.images);
  hash.add_column("angles", set.angles);
  return hash.finish();
}

template std::string input_sha256(const datasets::BoxSet<float>&);
template std::string input_sha256(const datasets::BoxSet<double>&);

std::string answer_text(std::span<const std::int32_t> rows) {
  return rows.empty() ? "" : fmt::format("{}\n", fmt::join(rows, "\n"));
}

std::string text_sha256(std::string_view text) {
  Sha256 hash;
  hash.add(text);
  return hash.finish();
}

std::string bytes_sha256(std::initializer_list<std::span<const std::byte>> parts) {
  Sha256 hash;
  for (const auto part : parts) hash.add(part);
  return hash.finish();
}

// A score never looks like a row number.
template <class T>
std::string answer_text(const Scored<T>& answer) {
  if (answer.scores.empty()) return answer_text(answer.rows);
  std::string text;
  for (std::size_t i = 0; i < answer.rows.size(); ++i) {
    const std::string score = fmt::format("{}", answer.scores[i]);
    const bool is_bare = score.find_first_not_of("0123456789") == std::string::npos;
    text += fmt::format("{} {}{}\n", answer.rows[i], score, is_bare ? ".0" : "");
  }
  return text;
}

template std::string answer_text(const Scored<float>&);
template std::string answer_text(const Scored<double>&);

std::string answer_sha256(std::span<const std::int32_t> rows) {
  return text_sha256(answer_text(rows));
}

}  // namespace nms::harness
