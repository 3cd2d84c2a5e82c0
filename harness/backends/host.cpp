#include <benchmark/benchmark.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "algorithms/device_memory.hpp"
#include "harness/backends/kinds.hpp"

namespace nms::harness {
namespace {

constexpr std::size_t kCacheLine = 64;

std::string cpu_fact(std::string_view name) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with(name) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

// Arm reports no model name. Its numeric ids still let `compare` tell machines apart.
std::string cpu_model() {
  if (std::string name = cpu_fact("model name"); !name.empty()) return name;
  const std::string part = cpu_fact("CPU part");
  return part.empty() ? "unknown CPU" : "Arm " + cpu_fact("CPU implementer") + " " + part;
}

std::size_t largest_cache_bytes() {
  int bytes = 32 << 20;  // Virtual machines may list no cache.
  for (const auto& cache : benchmark::CPUInfo::Get().caches) bytes = std::max(bytes, cache.size);
  return bytes;
}

class HostBackend final : public Backend {
 public:
  Device device() const override { return Device::cpu; }
  Stream stream() const override { return nullptr; }

  Memory allocate(std::size_t bytes) override { return allocate_on(Device::cpu, bytes); }
  Memory allocate_host(std::size_t bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }
  void fill(void* to, std::byte value, std::size_t bytes) override {
    std::fill_n(static_cast<std::byte*>(to), bytes, value);
  }
  void wait() override {}

  // Touches each cache line, because a large memset may bypass the caches.
  void flush_caches() override {
    sweep_.resize(2 * largest_cache_bytes());
    for (std::size_t i = 0; i < sweep_.size(); i += kCacheLine) ++sweep_[i];
    benchmark::ClobberMemory();
  }

  std::optional<double> event_us(const std::function<void()>& /*call*/) override {
    return std::nullopt;
  }

  void describe(reports::Machine& machine) override {
    machine.cpu = cpu_model();
    machine.cpu_threads = benchmark::CPUInfo::Get().num_cpus;
    if (utsname system{}; uname(&system) == 0) {
      machine.os = std::string(system.sysname) + " " + system.release + " " + system.machine;
    }
  }

 private:
  std::vector<unsigned char> sweep_;
};

}  // namespace

std::shared_ptr<Backend> make_host_backend() { return std::make_shared<HostBackend>(); }

}  // namespace nms::harness
