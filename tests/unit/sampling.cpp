#include "harness/timing/forecast.hpp"
#include "reports/text.hpp"
#include "reports/timing.hpp"
#include "tests/support/catch.hpp"

namespace nms::test {

TEST_CASE("a summary spans all processes and keeps their samples apart") {
  const reports::Timing timing = reports::summarise({{4, 1.00004}, {3, 10}});
  CHECK(timing.min == 1);
  CHECK(timing.q1 == 2.5);
  CHECK(timing.median == 3.5);
  CHECK(timing.q3 == 5.5);
  CHECK(timing.max == 10);
  CHECK(timing.samples == std::vector<std::vector<double>>{{4, 1}, {3, 10}});
}

TEST_CASE("the forecast stops a quadratic method early and lets a linear one run") {
  double spent = 0;
  const auto quadratic = [&](std::int64_t rows) {
    const double seconds = 1e-10 * static_cast<double>(rows * rows);
    spent += seconds;
    return seconds;
  };
  const double forecast = harness::forecast_beyond(10, 10'000'000, 1 << 17, quadratic).value_or(0);
  CHECK(forecast > 9'900);
  CHECK(forecast < 10'100);
  CHECK(spent < 1);
  CHECK_FALSE(harness::forecast_beyond(10, 200'000, 1 << 17, quadratic));
  const auto linear = [](std::int64_t rows) { return 1e-7 * static_cast<double>(rows); };
  CHECK_FALSE(harness::forecast_beyond(10, 10'000'000, 1 << 17, linear));
  const auto with_a_step = [](std::int64_t rows) {
    return (rows > 600'000 ? 2e-7 : 5e-8) * static_cast<double>(rows);
  };
  CHECK_FALSE(harness::forecast_beyond(10, 10'000'000, 1 << 17, with_a_step));
}

TEST_CASE("durations keep three digits across units") {
  CHECK(reports::duration_text(9.999) == "10.0 us");
  CHECK(reports::duration_text(999.7) == "1.00 ms");
  CHECK(reports::duration_text(2'345'678) == "2.35 s");
}

}  // namespace nms::test
