// One call's dealings with an array library: its arguments, device, stream, memory and results.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "algorithms/device_memory.hpp"
#include "python/core/array.hpp"

namespace nms::python {

// An array to return, still to be filled.
struct Result {
  void* data = nullptr;
  Element element = Element::i32;
  Sizes shape{};
  nanobind::object owner{};
};

// Its functions need the GIL, except where they say otherwise.
class Session {
 public:
  // `kind` is a Kind of _kinds.py.
  explicit Session(nanobind::handle kind);

  // The first array decides the device and the stream.
  Array read(const char* name, nanobind::handle object);

  Device device() const {
    return place_.device_type == nanobind::device::cpu::value ? Device::cpu : Device::cuda;
  }
  Stream stream() const { return stream_; }
  Element index_type() const;

  // Throws unless the method runs on the arrays' device.
  void require_device(const std::string& algorithm, Device its_device) const;

  // Whether the stream is being captured into a graph, which no wait can be part of.
  bool is_capturing() const;
  void require_waiting(const char* advice = "") const;  // Throws if it is.

  // The array in a method's layout: itself if it has that, and else memory that convert() fills.
  template <class T>
  const T* dense(const Array& array, std::size_t alignment = alignof(T)) {
    return static_cast<const T*>(dense(array, kElementOf<T>, alignment));
  }

  // Device memory for the length of the call.
  template <class Item>
  Item* scratch_for(std::size_t count) {
    return reinterpret_cast<Item*>(scratch(count * sizeof(Item)));
  }
  Workspace workspace(WorkspaceSize size);

  Result result(Element element, Sizes shape);

  // The result as an array of the caller's library, cut to `rows` unless that is kAnySize.
  nanobind::object hand_over(const Result& result, std::int64_t rows = kAnySize);

  // These need no GIL.
  Misfits convert();
  void deliver(const Delivery& delivery) const;
  void wait() const;

  // Waits, and lets other threads run meanwhile.
  template <class Item>
  std::vector<Item> fetch(const Item* items, std::size_t count) const {
    const nanobind::gil_scoped_release unlocked;
    return host_copy(items, count, device(), stream_);
  }

 private:
  Tensor view_of(const char* name, nanobind::handle object);
  void settle_on(nanobind::dlpack::device place);
  const void* dense(const Array& array, Element element, std::size_t alignment);
  bool library_allocates() const;
  std::byte* scratch(std::size_t bytes);
  std::byte* allocate_on_gpu(std::size_t bytes);

  nanobind::handle kind_;
  const Exchange* exchange_;
  nanobind::handle first_;
  const char* first_name_ = nullptr;
  bool gives_numpy_ = false;               // Whether NumPy's C interface makes the results.
  std::array<std::int64_t, 3> strides_{};  // Of the last NumPy array that view_of() gave.
  nanobind::dlpack::device place_{};
  Stream stream_ = nullptr;
  std::shared_ptr<void> device_in_use_;  // Before the memory, so that it ends after that.
  std::vector<nanobind::ndarray<nanobind::ro>> imports_;
  std::vector<nanobind::object> borrowed_;
  std::vector<std::shared_ptr<void>> memory_;
  std::span<std::byte> spare_;
  std::vector<Conversion> conversions_;
  std::int32_t* misfit_flags_ = nullptr;
};

}  // namespace nms::python
