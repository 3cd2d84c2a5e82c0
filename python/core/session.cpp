#include "python/core/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "algorithms/ieee_mode.hpp"
#include "python/core/gpu.hpp"
#include "python/core/numpy.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;
using Place = nb::dlpack::device;

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

// Python caches where it finds an interned name, and searches anew for any other string.
struct KindNames {
  nb::handle adopt = interned("adopt");
  nb::handle array_type = interned("array_type");
  nb::handle empty = interned("empty");
  nb::handle exchange = interned("exchange");
  nb::handle export_array = interned("export");
  nb::handle has_int64 = interned("has_int64");
  nb::handle is_pending = interned("is_pending");
  nb::handle require_array = interned("require_array");
  nb::handle stream = interned("stream");
};

const KindNames& kind_names() {
  static const KindNames names;
  return names;
}

// Page-locked memory counts as the host's, and managed memory as a GPU's.
Place place_of(const char* name, Place given) {
  switch (given.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return {nb::device::cpu::value, 0};
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return {nb::device::cuda::value, given.device_id};
    default:
      throw nb::value_error(
          fmt::format("{} is neither on the CPU nor on a CUDA GPU", name).c_str());
  }
}

template <class From>
bool convert_on_host(const Conversion conversion) {
  const auto& [data, element, outer, middle, inner] = conversion.from;
  bool all_fit = true;
  std::int64_t place = 0;
  for (std::int64_t i = 0; i < outer.size; ++i) {
    for (std::int64_t j = 0; j < middle.size; ++j) {
      const std::byte* line = data + i * outer.stride + j * middle.stride;
      for (std::int64_t k = 0; k < inner.size; ++k) {
        all_fit &= conversion.store<From>(line + k * inner.stride, place++);
      }
    }
  }
  return all_fit;
}

}  // namespace

Session::Session(nb::handle kind)
    : kind_(kind), exchange_(Exchange::in(kind.attr(kind_names().exchange))) {}

Tensor Session::view_of(const char* name, nb::handle object) {
  if (const auto array = NumPyArray::of(object); array && array->axes() <= std::ssize(strides_)) {
    const auto item_bytes = static_cast<std::int64_t>(bytes_of(array->element()));
    for (int axis = 0; !array->is_dense() && axis < array->axes(); ++axis)
      strides_[axis] = array->strides()[axis] / item_bytes;
    return {array->data(),  {nb::device::cpu::value, 0},
            array->axes(),  dtype_of(array->element()),
            array->shape(), array->is_dense() ? nullptr : strides_.data()};
  }
  Tensor tensor;
  if (exchange_ != nullptr && !nb::cast<bool>(kind_.attr(kind_names().is_pending)(object))) {
    if (exchange_->view(object.ptr(), &tensor) == 0) return tensor;
    PyErr_Clear();  // The other way says why in plainer words.
  }
  nb::ndarray<nb::ro> imported;
  if (!nb::try_cast(kind_.attr(kind_names().export_array)(object, name), imported, false)) {
    const nb::str type(nb::getattr(object, "dtype", object.type()));
    throw nb::type_error(
        fmt::format("{} cannot be shared through DLPack as {}", name, type.c_str()).c_str());
  }
  imports_.push_back(imported);
  return {const_cast<void*>(imported.data()),
          {imported.device_type(), imported.device_id()},
          static_cast<std::int32_t>(imported.ndim()),
          imported.dtype(),
          const_cast<std::int64_t*>(imported.shape_ptr()),
          const_cast<std::int64_t*>(imported.stride_ptr())};
}

void Session::settle_on(Place place) {
  place_ = place;
  if (device() == Device::cpu) return;
  if constexpr (kHasCuda) {
    device_in_use_ = gpu::use_device(place.device_id);
  } else {
    throw DeviceError(fmt::format("{} is on a GPU, but nms_bench was {}", first_name_,
                                  cuda_unavailable_reason().value_or("")));
  }
  void* stream = nullptr;
  if (exchange_ == nullptr) {
    stream = PyLong_AsVoidPtr(kind_.attr(kind_names().stream)(place.device_id).ptr());
  } else {
    exchange_->current_stream(place.device_type, place.device_id, &stream);
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  stream_ = static_cast<Stream>(stream);
}

Array Session::read(const char* name, nb::handle object) {
  if (first_ && !object.type().is(first_.type()) &&
      !nb::isinstance(object, kind_.attr(kind_names().array_type))) {
    kind_.attr(kind_names().require_array)(object, name);
    throw nb::type_error(fmt::format("{} must be of the same library as {}: it is {}, not {}", name,
                                     first_name_, nb::inst_name(object).c_str(),
                                     nb::inst_name(first_).c_str())
                             .c_str());
  }
  const Tensor tensor = view_of(name, object);
  Array array(name, tensor);
  const Place place = place_of(name, tensor.device);
  if (!first_) {
    first_ = object;
    first_name_ = name;
    gives_numpy_ = NumPyArray::of(object).has_value();
    settle_on(place);
  } else if (place.device_type != place_.device_type || place.device_id != place_.device_id) {
    throw nb::value_error(fmt::format("{} is on {}, but {} is on {}", name, text_of(place),
                                      first_name_, text_of(place_))
                              .c_str());
  }
  return array;
}

Element Session::index_type() const {
  return gives_numpy_ || nb::cast<bool>(kind_.attr(kind_names().has_int64)) ? Element::i64
                                                                            : Element::i32;
}

void Session::require_device(const std::string& algorithm, Device its_device) const {
  if (its_device == device()) return;
  throw nb::value_error(fmt::format("{} runs on {}, but {} is on {}", algorithm,
                                    its_device == Device::cpu ? "the CPU" : "a GPU", first_name_,
                                    text_of(place_))
                            .c_str());
}

bool Session::is_capturing() const {
  if constexpr (kHasCuda) return device() == Device::cuda && gpu::is_capturing(stream_);
  return false;
}

void Session::require_waiting(const char* advice) const {
  if (is_capturing())
    throw DeviceError(
        fmt::format("this call waits for the GPU, so a graph cannot capture it{}", advice));
}

const void* Session::dense(const Array& array, Element element, std::size_t alignment) {
  if (array.items().size() == 0) return nullptr;
  if (array.is_dense(element, alignment)) return array.items().data;
  if (element == Element::i32 && misfit_flags_ == nullptr) {
    misfit_flags_ = scratch_for<std::int32_t>(kMaxMisfitFlags);
  }
  conversions_.push_back(
      {array.items(), scratch(array.items().size() * bytes_of(element)), element});
  return conversions_.back().to;
}

bool Session::library_allocates() const {
  return gives_numpy_ || !kind_.attr(kind_names().empty).is_none();
}

// On a GPU, all the pieces of a small call come from one allocation.
std::byte* Session::scratch(std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  constexpr std::size_t kLeastBlock = 1 << 20;
  if (bytes == 0) return nullptr;
  if (device() == Device::cpu) {
    return static_cast<std::byte*>(memory_.emplace_back(allocate_on(Device::cpu, bytes)).get());
  }
  if (bytes >= kLeastBlock) return allocate_on_gpu(bytes);
  bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (bytes > spare_.size()) spare_ = {allocate_on_gpu(kLeastBlock), kLeastBlock};
  return std::exchange(spare_, spare_.subspan(bytes)).data();
}

// The library's own memory if possible, since it knows its streams and graphs.
std::byte* Session::allocate_on_gpu(std::size_t bytes) {
  auto size = static_cast<std::int64_t>(bytes);
  Tensor prototype{nullptr, place_, 1, dtype_of(Element::u8), &size};
  const auto ignore = [](void* /*context*/, const char* /*kind*/, const char* /*message*/) {};
  // After a failure, the other way raises the library's own error.
  if (ManagedTensor* made = nullptr;
      exchange_ != nullptr && exchange_->allocate(&prototype, &made, nullptr, ignore) == 0) {
    memory_.emplace_back(made, made->release);
    return static_cast<std::byte*>(made->tensor.data) + made->tensor.byte_offset;
  }
  if (library_allocates()) {
    const Result array = result(Element::u8, {size});
    borrowed_.push_back(array.owner);
    return static_cast<std::byte*>(array.data);
  }
  if constexpr (kHasCuda) memory_.push_back(gpu::allocate_async(bytes, stream_));
  return static_cast<std::byte*>(memory_.back().get());
}

Workspace Session::workspace(WorkspaceSize size) {
  Workspace workspace{.device = {scratch(size.device), size.device}};
  if (size.host == 0) return workspace;
  const std::shared_ptr<std::byte> host = allocate_on(Device::cpu, size.host);
  memory_.push_back(host);
  workspace.host = {host.get(), size.host};
  return workspace;
}

Result Session::result(Element element, Sizes shape) {
  if (gives_numpy_) {
    const nb::object array = NumPyArray::empty(element, shape);
    return {NumPyArray::data_of(array), element, std::move(shape), array};
  }
  if (library_allocates()) {
    nb::list sizes;
    for (const std::int64_t size : shape) sizes.append(size);
    const nb::object array = kind_.attr(kind_names().empty)(first_, sizes, name_of(element));
    const Tensor tensor = view_of("the result", array);
    return {static_cast<std::byte*>(tensor.data) + tensor.byte_offset, element, std::move(shape),
            array};
  }
  using Memory = std::shared_ptr<std::byte>;
  const std::size_t bytes =
      std::accumulate(shape.begin(), shape.end(), bytes_of(element), std::multiplies());
  auto* const memory = new Memory(allocate_on(device(), std::max<std::size_t>(bytes, 1)));
  return {memory->get(), element, std::move(shape),
          nb::capsule(memory, [](void* held) noexcept { delete static_cast<Memory*>(held); })};
}

nb::object Session::hand_over(const Result& result, std::int64_t rows) {
  if (library_allocates()) {
    if (rows == kAnySize || rows == result.shape[0]) return result.owner;
    return result.owner[nb::slice(rows)];
  }
  {
    const nb::gil_scoped_release unlocked;
    wait();  // This library knows nothing of the stream.
  }
  std::vector<std::size_t> shape(result.shape.begin(), result.shape.end());
  if (rows != kAnySize) shape[0] = rows;
  const auto as = [&]<class Framework>(Framework /*framework*/) {
    return nb::cast(nb::ndarray<Framework>(result.data, shape.size(), shape.data(), result.owner,
                                           nullptr, dtype_of(result.element), place_.device_type,
                                           place_.device_id));
  };
  return kind_.attr(kind_names().adopt)(
      device() == Device::cpu ? as(nb::numpy()) : as(nb::array_api()), first_);
}

Misfits Session::convert() {
  if (conversions_.empty()) return {};
  if constexpr (kHasCuda) {
    if (device() == Device::cuda) {
      return {misfit_flags_, gpu::convert(conversions_, misfit_flags_, stream_)};
    }
  }
  const IeeeMode ieee;  // Widening a denormal would otherwise give 0.
  bool all_fit = true;
  for (const Conversion& conversion : conversions_) {
    all_fit &= with_type_of(conversion.from.element,
                            [&](auto type) { return convert_on_host<decltype(type)>(conversion); });
  }
  if (misfit_flags_ == nullptr) return {};
  *misfit_flags_ = all_fit ? 0 : 1;
  return {misfit_flags_, 1};
}

void Session::deliver(const Delivery& delivery) const {
  if constexpr (kHasCuda) {
    if (device() == Device::cuda) return gpu::deliver(delivery, stream_);
  }
  const bool has_misfit = delivery.misfits.count > 0 && *delivery.misfits.flags != 0;
  for (std::int32_t slot = 0; slot < delivery.slots(); ++slot) {
    delivery.write(slot, has_misfit);
  }
}

void Session::wait() const {
  if constexpr (kHasCuda) {
    if (device() == Device::cuda) gpu::wait(stream_);
  }
}

}  // namespace nms::python
