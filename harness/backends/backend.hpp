// Abstracts the CPU and the GPU, so that checking and timing are written once for both.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "algorithms/device.hpp"
#include "reports/report.hpp"

namespace nms::harness {

using Memory = std::shared_ptr<std::byte>;  // Aligned for any box type.

// Copies and fills are ordered with the work on stream(), and complete after wait().
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;
  virtual Stream stream() const = 0;
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual Memory allocate_host(std::size_t bytes) = 0;  // Page-locked, if that speeds up copies.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, std::byte value, std::size_t bytes) = 0;
  virtual void wait() = 0;

  // Evicts the device's caches, and waits.
  virtual void flush_caches() = 0;

  // Times `call` with device events. On the CPU it returns nothing and does not run `call`.
  virtual std::optional<double> event_us(const std::function<void()>& call) = 0;

  // Fills in this device's part of the machine description.
  virtual void describe(reports::Machine& machine) = 0;
};

// Throws std::invalid_argument if the device is not available.
std::shared_ptr<Backend> make_backend(Device device);

const char* name_of(Device device);

}  // namespace nms::harness
