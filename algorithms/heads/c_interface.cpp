#include <array>
#include <charconv>
#include <cstdio>
#include <stdexcept>

#include "algorithms/heads/detect.hpp"
#include "algorithms/parameters.hpp"
#include "algorithms/require.hpp"
#include "nms_bench/detect.h"

namespace nms {
namespace {

// Of a fixed size, so that it can also report a lack of memory.
thread_local std::array<char, 512> last_error{};

template <class Work>
nms_status status_of(Work work) noexcept {
  const auto fail = [](nms_status status, const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return status;
  };
  try {
    work();
    return NMS_OK;
  } catch (const std::invalid_argument& error) {
    return fail(NMS_BAD_ARGUMENT, error);
  } catch (const DeviceError& error) {
    return fail(NMS_DEVICE_ERROR, error);
  } catch (const std::exception& error) {
    return fail(NMS_OTHER_ERROR, error);
  }
}

template <class Number>
Number number_in(std::string_view text, const Parameter& parameter) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end()) return number;
  throw std::invalid_argument(parameter.name + " must be a number, not '" + std::string(text) +
                              "'");
}

Parameter::Value value_in(std::string_view text, const Parameter& parameter) {
  if (parameter.type == Parameter::Type::word) return std::string(text);
  if (parameter.type == Parameter::Type::number) return number_in<double>(text, parameter);
  const auto whole = number_in<std::int32_t>(text, parameter);
  return parameter.type == Parameter::Type::count ? Parameter::Value(whole) : whole != 0;
}

Arguments arguments_in(std::string_view text) {
  Arguments arguments;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (word.empty()) continue;
    const std::size_t equals = word.find('=');
    const Parameter* const parameter = find_parameter(word.substr(0, equals));
    if (parameter == nullptr || equals == std::string_view::npos)
      throw std::invalid_argument("'" + std::string(word) + "' is not a rule's KEYWORD=VALUE");
    // It decides the size of the caller's arrays, so it has one place.
    require(parameter->name != "max_out", "give max_out in its own field");
    arguments[parameter] = value_in(word.substr(equals + 1), *parameter);
  }
  return arguments;
}

struct Request {
  Request(const nms_head* given, const nms_detect_options* chosen) {
    require(given != nullptr && chosen != nullptr && given->layout != nullptr,
            "the head, its layout or the options are a null pointer");
    require(given->type >= NMS_FLOAT32 && given->type <= NMS_BFLOAT16,
            "the head's type is unknown");
    require(given->device == NMS_CPU || given->device == NMS_CUDA, "the head's device is unknown");
    require(chosen->class_count >= 0, "class_count is negative");
    const auto tensor_of = [&](const nms_tensor& tensor) {
      require(tensor.axes >= 0 && tensor.axes <= 4, "a tensor has up to 4 axes");
      return HeadTensor{tensor.data, static_cast<HeadType>(given->type),
                        std::span(tensor.shape).first(tensor.axes)};
    };
    const Layout layout = find_layout(given->layout);
    const auto classes = given->num_classes != 0 ? std::optional(given->num_classes) : std::nullopt;
    require(given->scores.axes > 0 || given->has_centres == 0,
            "has_centres is for a head with separate scores");
    head = given->scores.axes == 0
               ? head_of(layout, tensor_of(given->tensor), classes)
               : head_of(layout, tensor_of(given->tensor), tensor_of(given->scores),
                         given->has_centres != 0, classes);
    device = given->device == NMS_CUDA ? Device::cuda : Device::cpu;

    Arguments arguments = arguments_in(chosen->rule != nullptr ? chosen->rule : "");
    if (head.is_oriented) arguments[find_parameter("rotated")] = true;
    const Rule rule{.iou_threshold = chosen->iou_threshold,
                    .score_min = chosen->score_min,
                    .max_out = chosen->max_out};
    options = {.rule = with_arguments(rule, arguments),
               .multi_label = chosen->multi_label != 0,
               .logits = chosen->logits != 0,
               .threads = chosen->threads,
               .scales = chosen->scales,
               .offsets = chosen->offsets};
    if (chosen->classes != nullptr)
      options.classes = std::span(chosen->classes, chosen->class_count);
  }

  Head head;
  DetectOptions options;
  Device device;
};

}  // namespace
}  // namespace nms

nms_detect_options nms_detect_defaults() {
  const nms::DetectOptions usual;
  nms_detect_options options{};
  options.score_min = usual.rule.score_min.value_or(0);
  options.iou_threshold = usual.rule.iou_threshold;
  options.max_out = usual.rule.max_out.value_or(0);
  options.threads = usual.threads;
  return options;
}

nms_status nms_detect_workspace_size(const nms_head* head, const nms_detect_options* options,
                                     size_t* bytes) {
  return nms::status_of([&] {
    const nms::Request request(head, options);
    nms::require(bytes != nullptr, "bytes is a null pointer");
    *bytes = nms::detect_workspace_size(request.head, request.options, request.device);
  });
}

nms_status nms_detect(const nms_head* head, const nms_detect_options* options,
                      const nms_detections* detections, void* workspace, size_t workspace_bytes,
                      void* stream) {
  return nms::status_of([&] {
    const nms::Request request(head, options);
    nms::require(detections != nullptr && workspace != nullptr,
                 "the detections or the workspace are a null pointer");
    const auto [counts, boxes, scores, classes, anchors, extras] = *detections;
    nms::detect(request.head, request.options, {counts, boxes, scores, classes, anchors, extras},
                {static_cast<std::byte*>(workspace), workspace_bytes}, request.device,
                static_cast<nms::Stream>(stream));
  });
}

const char* nms_last_error() { return nms::last_error.data(); }
