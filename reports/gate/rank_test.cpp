#include "reports/gate/rank_test.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace nms::reports {
namespace {

// Beyond this many pairs the normal curve stands in. Its tails are the heavier, so it errs wide.
constexpr int kMaxExactPairs = 4096;

// The chance of each U up to half its range, where U counts the pairs of one of n values and one
// of m in which the first is the greater, and all orders of the values are equally likely.
std::vector<double> exact_chances(int n, int m) {
  const int size = n * m / 2 + 1;
  std::vector<double> certain(size);
  certain[0] = 1;
  std::vector<std::vector<double>> chances(m + 1, certain);  // For i values and j, by j.
  for (int i = 1; i <= n; ++i) {
    for (int j = 1; j <= m; ++j) {
      // The greatest value is one of the i, and beats all j, or else adds nothing.
      for (int u = size - 1; u >= 0; --u) {
        chances[j][u] = ((u >= j ? i * chances[j][u - j] : 0) + j * chances[j - 1][u]) / (i + j);
      }
    }
  }
  return chances[m];
}

// The greatest u for which U <= u has at most this chance, or -1.
int greatest_unlikely(int n, int m, double chance) {
  int u = 0;
  if (n * m <= kMaxExactPairs) {
    const std::vector<double> chances = exact_chances(n, m);
    for (double sum = chances[0]; sum <= chance && u + 1 < std::ssize(chances);)
      sum += chances[++u];
  } else {
    const double scale = std::sqrt(n * (m * (n + m + 1.0)) / 6);
    while (std::erfc((n * m / 2.0 - u - 0.5) / scale) / 2 <= chance) ++u;
  }
  return u - 1;
}

}  // namespace

int RankTest::critical_value(int n, int m) {
  const auto [known, is_new] = critical_values_.try_emplace({n, m});
  if (is_new) known->second = greatest_unlikely(std::max(n, m), std::min(n, m), tail_);
  return known->second;
}

RatioEstimate RankTest::estimate(std::span<const double> base, std::span<const double> changed) {
  std::vector<double> ratios;
  for (const double before : base) {
    for (const double after : changed) ratios.push_back(after / before);
  }
  std::sort(ratios.begin(), ratios.end());
  const std::size_t last = ratios.size() - 1;
  RatioEstimate estimate{std::sqrt(ratios[last / 2] * ratios[last - last / 2])};
  if (const int beyond = critical_value(std::ssize(base), std::ssize(changed)); beyond >= 0) {
    estimate.interval = {ratios[beyond], ratios[last - beyond]};
  }
  return estimate;
}

// With n a side, the plainest outcome is one of (2n choose n) orders.
int RankTest::fewest_values() const {
  int n = 1;
  for (double orders = 2; orders * tail_ < 1; ++n) orders *= (4 * n + 2.0) / (n + 1);
  return n;
}

}  // namespace nms::reports
