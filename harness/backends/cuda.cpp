#include <fmt/format.h>

#include <fstream>
#include <regex>

#include "algorithms/cuda/steps/runtime.hpp"
#include "harness/backends/kinds.hpp"
#include "harness/timing/stopwatch.hpp"

namespace nms::harness {
namespace {

using cuda::check;

// The CUDA runtime reports the driver's CUDA version, but not the driver's own version.
std::optional<std::string> driver_version() {
  std::string line;
  std::getline(std::ifstream("/proc/driver/nvidia/version"), line);
  std::smatch version;
  if (!std::regex_search(line, version, std::regex(R"(\d+\.\d+(\.\d+)?)"))) return std::nullopt;
  return version.str();
}

class CudaBackend final : public Backend {
 public:
  Device device() const override { return Device::cuda; }
  Stream stream() const override { return stream_.get(); }
  Memory allocate(std::size_t bytes) override { return cuda::allocate_device(bytes); }
  Memory allocate_host(std::size_t bytes) override { return cuda::allocate_pinned(bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
  }
  void fill(void* to, std::byte value, std::size_t bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream()), "filling");
  }
  void wait() override { check(cudaStreamSynchronize(stream()), "waiting for the GPU"); }

  void flush_caches() override {
    const std::size_t bytes = std::size_t{2} * cuda::device_attribute(cudaDevAttrL2CacheSize);
    if (!sweep_) sweep_ = allocate(bytes);
    fill(sweep_.get(), std::byte{1}, bytes);
    wait();
  }

  std::optional<double> event_us(const std::function<void()>& call) override {
    check(cudaEventRecord(start_.get(), stream()), "recording an event");
    call();
    check(cudaEventRecord(stop_.get(), stream()), "recording an event");
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading an event");
    return 1000.0 * milliseconds;
  }

  void describe(reports::Machine& machine) override {
    int device = 0;
    check(cudaGetDevice(&device), "finding the current GPU");
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, device), "reading the GPU's properties");
    machine.gpu = {gpu.name, fmt::format("{}.{}", gpu.major, gpu.minor), gpu.multiProcessorCount,
                   gpu.totalGlobalMem};
    machine.driver = driver_version();
    machine.cuda = fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    machine.empty_launch_us = empty_launch_us();
  }

 private:
  double empty_launch_us() {
    constexpr int kLaunches = 1000;
    std::vector<double> samples(kLaunches);
    for (double& sample : samples) {
      sample = wall_us(*this, [&] { cuda::launch_empty_kernel(stream()); });
    }
    return reports::summarise({samples}).median;
  }

  std::unique_ptr<CUstream_st, cuda::Release> stream_ = cuda::make_stream();
  std::unique_ptr<CUevent_st, cuda::Release> start_ = cuda::make_event();
  std::unique_ptr<CUevent_st, cuda::Release> stop_ = cuda::make_event();
  Memory sweep_;
};

}  // namespace

std::shared_ptr<Backend> make_cuda_backend() { return std::make_shared<CudaBackend>(); }

}  // namespace nms::harness
