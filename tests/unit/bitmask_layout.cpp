#include "algorithms/cuda/steps/bitmask_layout.hpp"

#include "tests/support/catch.hpp"

namespace nms::test {

using cuda::BitmaskLayout;

TEST_CASE("the mask's rows follow each other and reach the end of any image") {
  for (const auto& [ranks, longest] :
       {std::pair{1, 1}, {64, 64}, {65, 2}, {1000, 130}, {999, 999}}) {
    const BitmaskLayout layout(ranks, longest);
    std::int64_t next = 0;
    for (int rank = 0; rank < layout.tiles * 64; ++rank) {
      REQUIRE(layout.first_word(rank) == next);
      REQUIRE((rank / 64 + layout.width(rank / 64)) * 64 >= std::min(rank + longest, ranks));
      next += layout.width(rank / 64);
    }
    CHECK(layout.words() == next);
  }
}

TEST_CASE("the mask's index passes 32 bits") {
  const BitmaskLayout layout(1'000'000, 1'000'000);
  CHECK(layout.words() == 64LL * 15625 * 15626 / 2);
  CHECK(layout.first_word(999'999) == layout.words() - 1);
}

}  // namespace nms::test
