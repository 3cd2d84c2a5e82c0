#include "algorithms/edges/algorithm.hpp"

#include <stdexcept>
#include <tuple>

#include "algorithms/ieee_mode.hpp"
#include "algorithms/require.hpp"

namespace nms {
namespace {

template <class T>
const EdgeImplementation<T>& checked_implementation(const EdgeAlgorithm& algorithm, Grid grid) {
  for (const std::int32_t side : {grid.width, grid.height}) {
    require(side >= 0 && side <= kLongestGridSide, "a side of the grid must lie in [0, 2^24]");
  }
  require(grid.samples() <= kMaxGridSamples, "the grid must have at most 2^36 samples");
  const auto& implementation =
      std::get<const EdgeImplementation<T>&>(std::tie(algorithm.method.f32, algorithm.method.f64));
  if (implementation.fill_maps && implementation.fill_list) return implementation;
  const auto reason = algorithm.unavailable_reason().value_or("it does not offer this precision");
  throw std::invalid_argument(algorithm.name + " cannot run: " + reason);
}

template <class T>
EdgeCall<T> checked_call(Planes<T> planes, const EdgeRule& rule, Workspace workspace,
                         Stream stream) {
  validate(rule);
  require(planes.grid.samples() == 0 ||
              (planes.ix != nullptr && planes.iy != nullptr && planes.magnitude != nullptr),
          "a plane is a null pointer");
  return {planes, EdgeTest<T>(rule), workspace, stream};
}

}  // namespace

void validate(const EdgeRule& rule) {
  require(rule.threshold >= 0 && is_finite(rule.threshold),
          "the edge threshold must be a finite number, 0 or more");
  require(rule.border >= 1, "the border must be 1 or more");
  require(rule.step >= 1 && rule.step <= rule.border, "the step must be from 1 to the border");
}

std::optional<std::string> EdgeAlgorithm::unavailable_reason() const {
  return device == Device::cuda ? cuda_unavailable_reason() : std::nullopt;
}

template <class T>
WorkspaceSize EdgeAlgorithm::list_workspace_size(Grid grid) const {
  const auto& size_for = checked_implementation<T>(*this, grid).list_workspace_size;
  return size_for ? size_for(grid) : WorkspaceSize();
}

template <class T>
void EdgeAlgorithm::run(Planes<T> planes, const EdgeRule& rule, EdgeMaps<T> maps,
                        Stream stream) const {
  const IeeeMode ieee;
  const EdgeImplementation<T>& implementation = checked_implementation<T>(*this, planes.grid);
  require(planes.grid.samples() == 0 || (maps.x != nullptr && maps.y != nullptr),
          "a map is a null pointer");
  implementation.fill_maps(checked_call(planes, rule, {}, stream), maps);
}

template <class T>
void EdgeAlgorithm::run(Planes<T> planes, const EdgeRule& rule, EdgeList<T> list,
                        Workspace workspace, Stream stream) const {
  const IeeeMode ieee;
  const EdgeImplementation<T>& implementation = checked_implementation<T>(*this, planes.grid);
  require(list.capacity >= 0, "the capacity of the list must be 0 or more");
  require(list.count != nullptr && (list.capacity == 0 || list.edges != nullptr),
          "the list or its count is a null pointer");
  implementation.fill_list(checked_call(planes, rule, workspace, stream), list);
}

template WorkspaceSize EdgeAlgorithm::list_workspace_size<float>(Grid) const;
template WorkspaceSize EdgeAlgorithm::list_workspace_size<double>(Grid) const;
template void EdgeAlgorithm::run(Planes<float>, const EdgeRule&, EdgeMaps<float>, Stream) const;
template void EdgeAlgorithm::run(Planes<double>, const EdgeRule&, EdgeMaps<double>, Stream) const;
template void EdgeAlgorithm::run(Planes<float>, const EdgeRule&, EdgeList<float>, Workspace,
                                 Stream) const;
template void EdgeAlgorithm::run(Planes<double>, const EdgeRule&, EdgeList<double>, Workspace,
                                 Stream) const;

}  // namespace nms
