#include "harness/edges/prepared_call.hpp"

#include <algorithm>
#include <utility>

#include "harness/trial.hpp"

namespace nms::harness {
namespace {

constexpr std::byte kPoison{0xA5};  // Cannot pass for "no edge" (NaN) or for a valid count.
constexpr int kValuesPerEdge = 3;

}  // namespace

template <class T>
PreparedEdgeCall<T>::PreparedEdgeCall(EdgeAlgorithm algorithm, const datasets::PlaneSet<T>& set,
                                      const EdgeRule& rule, std::shared_ptr<Backend> backend,
                                      EdgeOutput output)
    : algorithm_(std::move(algorithm)),
      rule_(rule),
      backend_(std::move(backend)),
      capacity_(output.list_capacity),
      on_host_(backend_->device() == Device::cpu),
      transfers_(output.transfers && !on_host_) {
  planes_ = {set.grid, place(set.ix), place(set.iy), place(set.magnitude)};
  const std::int64_t values = capacity_ ? kValuesPerEdge * *capacity_ : 2 * set.grid.samples();
  values_ = {allocate<T>(values), static_cast<std::size_t>(values)};
  downloaded_ = on_host_ ? values_.data() : allocate<T>(values, &Backend::allocate_host);
  if (capacity_) {
    count_ = allocate<std::int64_t>(1);
    const WorkspaceSize size = algorithm_.list_workspace_size<T>(set.grid);
    workspace_ = {{allocate<std::byte>(size.host, &Backend::allocate_host), size.host},
                  {allocate<std::byte>(size.device), size.device}};
  }
  backend_->wait();
}

template <class T>
template <class Item>
Item* PreparedEdgeCall<T>::allocate(std::int64_t count, Memory (Backend::*how)(std::size_t)) {
  if (count == 0) return nullptr;
  return reinterpret_cast<Item*>(
      memory_.emplace_back((*backend_.*how)(count * sizeof(Item))).get());
}

// Returns the plane in device memory. Planes are large, so CPU methods use the set's own copy.
template <class T>
const T* PreparedEdgeCall<T>::place(const std::vector<T>& plane) {
  if (on_host_) return plane.data();
  T* resident = allocate<T>(plane.size());
  T* staged = transfers_ ? allocate<T>(plane.size(), &Backend::allocate_host) : resident;
  backend_->copy(staged, plane.data(), sizeof(T) * plane.size());
  if (transfers_) uploads_.push_back({resident, staged});
  return resident;
}

template <class T>
void PreparedEdgeCall<T>::call() {
  const std::int64_t samples = planes_.grid.samples();
  for (const auto& [to, from] : uploads_) backend_->copy(to, from, sizeof(T) * samples);
  if (capacity_) {
    const EdgeList<T> list{reinterpret_cast<Edge<T>*>(values_.data()), *capacity_, count_};
    algorithm_.run(planes_, rule_, list, workspace_, backend_->stream());
  } else {
    const EdgeMaps<T> maps{values_.data(), values_.data() + samples};
    algorithm_.run(planes_, rule_, maps, backend_->stream());
  }
  if (transfers_) download();
}

template <class T>
void PreparedEdgeCall<T>::poison() {
  backend_->wait();
  backend_->fill(values_.data(), kPoison, values_.size_bytes());
  if (capacity_) backend_->fill(count_, kPoison, sizeof *count_);
  backend_->fill(workspace_.device.data(), kPoison, workspace_.device.size());
  std::fill(workspace_.host.begin(), workspace_.host.end(), kPoison);
}

template <class T>
std::int64_t PreparedEdgeCall<T>::list_count() {
  std::int64_t count = 0;
  backend_->copy(&count, count_, sizeof count);
  backend_->wait();
  if (count < 0) throw WrongAnswer("the count of edges is unwritten or negative");
  return count;
}

template <class T>
std::span<const T> PreparedEdgeCall<T>::download() {
  const std::size_t size =
      capacity_ ? kValuesPerEdge * std::min(list_count(), *capacity_) : values_.size();
  if (!on_host_) backend_->copy(downloaded_, values_.data(), sizeof(T) * size);
  return {downloaded_, size};
}

template <class T>
std::span<const T> PreparedEdgeCall<T>::answer() {
  const std::span<const T> values = download();
  backend_->wait();
  return values;
}

template <class T>
std::vector<Edge<T>> find_edges(const EdgeAlgorithm& algorithm, const datasets::PlaneSet<T>& set,
                                const EdgeRule& rule) {
  // Photographs have fewer edges than this. If there are more, a second call has room for all.
  std::int64_t capacity = set.grid.samples() / 8;
  while (true) {
    PreparedEdgeCall<T> prepared(algorithm, set, rule, make_backend(algorithm.device), {capacity});
    prepared.call();
    const std::int64_t count = prepared.list_count();
    if (count <= capacity) {
      const auto* edges = reinterpret_cast<const Edge<T>*>(prepared.answer().data());
      return {edges, edges + count};
    }
    capacity = count;
  }
}

template class PreparedEdgeCall<float>;
template class PreparedEdgeCall<double>;
template std::vector<Edge<float>> find_edges(const EdgeAlgorithm&, const datasets::PlaneSet<float>&,
                                             const EdgeRule&);
template std::vector<Edge<double>> find_edges(const EdgeAlgorithm&,
                                              const datasets::PlaneSet<double>&, const EdgeRule&);

}  // namespace nms::harness
