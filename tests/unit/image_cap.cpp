#include "algorithms/cuda/tuned/image_cap.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/inputs.hpp"

namespace nms::test {

TEST_CASE("the cap on a word of ranks agrees with counting them one by one") {
  Random random(20);
  const auto sparse_bits = [&](int halvings) {
    auto bits = ~0U;
    while (halvings-- > 0) bits &= static_cast<unsigned>(random.bits());
    return bits;
  };
  int wrong = 0;
  for (int round = 0; round < 100'000; ++round) {
    const unsigned kept = sparse_bits(random.below(4));
    const unsigned starts = sparse_bits(random.below(8));
    const int cap = random.below(40);
    int in_image = random.below(50);

    int counted = in_image;
    unsigned under = 0;
    for (unsigned bit = 1; bit != 0; bit <<= 1) {
      if ((starts & bit) != 0) counted = 0;
      if (counted < cap) under |= bit;
      if ((kept & bit) != 0) ++counted;
    }
    const unsigned found = cuda::tuned::ranks_under_cap(kept, starts, cap, in_image);
    wrong += found == under && in_image == counted ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace nms::test
