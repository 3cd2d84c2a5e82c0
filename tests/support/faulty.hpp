// Methods that are wrong on purpose, to show that the harness catches them.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "algorithms/registry.hpp"

namespace nms::test {

using Run = std::function<void(const Call<float>&)>;

// cpu-tuned, with `wrap(right, call)` in place of its run.
inline Algorithm wrapped(std::string name,
                         const std::function<void(const Run&, const Call<float>&)>& wrap) {
  Algorithm algorithm = find_algorithm("cpu-tuned");
  algorithm.name = std::move(name);
  algorithm.method.f32.run = [wrap, right = algorithm.method.f32.run](const Call<float>& call) {
    wrap(right, call);
  };
  return algorithm;
}

inline Algorithm ignores_classes() {
  return wrapped("ignores-classes", [](const Run& right, Call<float> call) {
    call.input.classes = nullptr;
    right(call);
  });
}

inline Algorithm breaks_down() {
  return wrapped("breaks-down", [](const Run& /*right*/, const Call<float>& /*call*/) {
    throw DeviceError("the device is on fire");
  });
}

}  // namespace nms::test
