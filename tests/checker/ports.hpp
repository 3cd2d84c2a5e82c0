// NMS as people port it, with a place for each mistake. It shares no code with the checker.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "harness/contestants/contestant.hpp"

namespace nms::test {

using harness::Rows;

struct Detection {
  std::array<float, 4> box;
  float score;
  std::int32_t label;
  std::int32_t image;
  std::int32_t row;
};

using Detections = std::vector<Detection>;

// The stages, in order. As they stand, they follow the contract.
struct Port {
  Port();

  std::function<void(Detections&)> prepare;
  std::function<void(Detections&)> sort;
  std::function<bool(const Detection& better, const Detection& worse)> same_group;
  std::function<bool(const Detection& better, const Detection& worse, double threshold)> overlap;

  using Conflict = std::function<bool(const Detection& better, const Detection& worse)>;
  std::function<Rows(const Detections& sorted, const Conflict&)> select;  // Places in `sorted`.
  std::function<Rows(const Detections& sorted, Rows places)> list;

  Rows operator()(const harness::TestCase& test_case) const;
};

// Asks the port in this process. Its abilities are left for conform to find.
class PortContestant final : public harness::Contestant {
 public:
  explicit PortContestant(Port port) : Contestant({"port"}), port_(std::move(port)) {}

  harness::Reply ask(const harness::TestCase& test_case, double /*seconds*/) override {
    return {.answer = {port_(test_case)}};
  }

 private:
  Port port_;
};

struct FaultyPort {
  std::string label;
  std::vector<std::string> findings;  // What conform must call it, in any order.
  int boxes_to_show;                  // 0 if it takes many.
  std::function<void(Port&)> spoil;

  Port port() const;
};

const std::vector<FaultyPort>& faulty_ports();

}  // namespace nms::test
