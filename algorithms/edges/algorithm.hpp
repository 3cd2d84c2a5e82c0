// The interface that every edge NMS method implements.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "algorithms/algorithm.hpp"
#include "algorithms/edges/edge_test.hpp"

namespace nms {

// Throws std::invalid_argument, naming the parameter.
void validate(const EdgeRule& rule);

// The validated arguments that a method receives. The grid may be empty.
template <class T>
struct EdgeCall {
  Planes<T> planes;
  EdgeTest<T> test;
  Workspace workspace;
  Stream stream;
};

// A method in one precision.
template <class T>
struct EdgeImplementation {
  std::function<void(const EdgeCall<T>&, EdgeMaps<T>)> fill_maps{};
  std::function<void(const EdgeCall<T>&, EdgeList<T>)> fill_list{};
  std::function<WorkspaceSize(Grid)> list_workspace_size{};
};

struct EdgeMethod {
  EdgeImplementation<float> f32{};
  EdgeImplementation<double> f64{};
};

// Builds a method from a class template with EdgeImplementation's members as static functions.
template <template <class> class Steps>
EdgeMethod make_edge_method() {
  return {{Steps<float>::fill_maps, Steps<float>::fill_list, Steps<float>::list_workspace_size},
          {Steps<double>::fill_maps, Steps<double>::fill_list, Steps<double>::list_workspace_size}};
}

// Invalid arguments throw std::invalid_argument, and device failures throw DeviceError. GPU methods
// are asynchronous: all memory must stay valid until the work on `stream` is complete.
struct EdgeAlgorithm {
  std::string name;
  Device device = Device::cpu;
  EdgeMethod method{};
  std::string limits{};

  // Why it cannot run on this machine; nothing if it can.
  std::optional<std::string> unavailable_reason() const;

  // Maps need no workspace.
  template <class T>
  WorkspaceSize list_workspace_size(Grid grid) const;

  template <class T>
  void run(Planes<T> planes, const EdgeRule& rule, EdgeMaps<T> maps, Stream stream = nullptr) const;

  template <class T>
  void run(Planes<T> planes, const EdgeRule& rule, EdgeList<T> list, Workspace workspace,
           Stream stream = nullptr) const;
};

}  // namespace nms
