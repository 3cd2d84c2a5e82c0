#include "tests/support/heads.hpp"

namespace nms::test {
namespace {

std::string refusal_of(Layout layout, const std::vector<std::int64_t>& shape,
                       std::optional<std::int32_t> classes = std::nullopt,
                       const DetectOptions& options = {}) {
  try {
    detect_workspace_size(head_of(layout, {.shape = shape}, classes), options, Device::cpu);
    return "";
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("the sigmoid is the nearest float, and never falls", "[heads]") {
  float previous = 0;
  for (int step = -130 * 64; step < 130 * 64; ++step) {
    const float logit = static_cast<float>(step) / 64;
    const float value = heads::sigmoid(logit);
    REQUIRE(value == static_cast<float>(1 / (1 + std::exp(-static_cast<double>(logit)))));
    REQUIRE(value >= std::exchange(previous, value));
  }
  CHECK(std::isnan(heads::sigmoid(NAN)));
}

TEST_CASE("rounding to 16 bits goes to the nearer value, and a tie to the even one", "[heads]") {
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const float low = heads::widened<HeadType::f16>(bits);
    const float high = heads::widened<HeadType::f16>(bits + 1);
    const float middle = (low + high) / 2;
    REQUIRE(bits_in(HeadType::f16, low) == bits);
    REQUIRE(heads::rounded_to(HeadType::f16, -middle) == -(bits % 2 == 0 ? low : high));
    REQUIRE(heads::rounded_to(HeadType::f16, std::nextafter(middle, low)) == low);
    REQUIRE(heads::rounded_to(HeadType::f16, std::nextafter(middle, high)) == high);
  }
  CHECK(heads::rounded_to(HeadType::f16, 65520) == INFINITY);
  CHECK(heads::rounded_to(HeadType::bf16, 257) == 256);
  CHECK(heads::rounded_to(HeadType::bf16, 259) == 260);
}

TEST_CASE("a head or an option that makes no sense is refused, with the cause", "[heads]") {
  const auto says = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  CHECK(refusal_of(Layout::yolov8, {32, 84, 8400}).empty());
  CHECK(says(refusal_of(Layout::yolov8, {32, 8400, 84}), "the other way round"));
  CHECK(refusal_of(Layout::yolov8, {1, 4589, 2100}, 4585).empty());
  CHECK(says(refusal_of(Layout::yolov8, {1, 84, 8400}, 81), "num_classes must be from 1 to 80"));
  CHECK(says(refusal_of(Layout::yolov5, {1, 100, 5}), "too few channels"));
  CHECK(says(refusal_of(Layout::yolov8, {84}), "three axes"));
  CHECK(says(refusal_of(Layout::separate, {1, 100, 4}), "the scores are missing"));
  CHECK(says(refusal_of(Layout::yolov8, {1, 84, 90}, 80, {Rule()}), "max_out must be set"));
  const std::array<std::int32_t, 1> beyond = {80};
  CHECK(says(refusal_of(Layout::yolov8, {1, 84, 90}, 80, {.classes = beyond}), "0 to 79"));
  const Rule soft{.max_out = 9, .variant = {RuleKind::soft_gaussian}};
  CHECK(says(refusal_of(Layout::yolov8, {1, 84, 90}, 80, {soft}), "negative scores"));
}

}  // namespace nms::test
