#include "algorithms/suppress.hpp"

#include "algorithms/arena.hpp"
#include "algorithms/c/call.hpp"
#include "algorithms/device_memory.hpp"
#include "algorithms/input_checks.hpp"
#include "algorithms/require.hpp"

namespace nms::c {
namespace {

// The methods need boxes aligned to 16 bytes, and a C caller's may not be.
template <class T>
struct AlignedBoxes {
  AlignedBoxes(Arena& arena, std::int32_t count) : boxes(arena.take<Box<T>>(count)) {}
  Box<T>* boxes;
};

template <class T>
class SuppressRequest {
 public:
  SuppressRequest(const nms_boxes& given, const nms_suppress_options& options)
      : device_(device_of(given.device)),
        threads_(options.threads),
        rule_(with_arguments({options.iou_threshold}, arguments_in(options.rule))),
        input_{given.count,
               as_boxes(static_cast<const T*>(given.boxes)),
               static_cast<const T*>(given.scores),
               given.classes,
               given.images,
               static_cast<const T*>(given.angles),
               given.device_count} {
    require(!rule_.variant.merges() && comes_as_boxes(rule_.variant.chosen_shape()),
            "nms_suppress does not merge, and takes only axis-aligned and rotated boxes");
    require(
        device_ == Device::cpu || !has_quirks(rule_),
        "on a GPU, OpenCV's overlap and mmcv's Soft-NMS would have to wait for a look at the rows");
  }

  std::size_t workspace_size() const {
    const WorkspaceSize size = tuned_algorithm(device_).workspace_size<T>(input_.shape(), rule_);
    return part_on(device_, size) + Arena::bytes_for<AlignedBoxes<T>>(input_.count);
  }

  void run(const nms_kept& kept, std::span<std::byte> memory, Stream stream) {
    require_row_count(input_.count);
    Arena arena(memory);
    const AlignedBoxes<T> aligned(arena, input_.count);
    if (!is_aligned<Box<T>>(input_.boxes)) {
      start_copy(device_, aligned.boxes, input_.boxes, input_.count * sizeof(Box<T>), stream);
      input_.boxes = aligned.boxes;
    }
    Workspace workspace{.threads = threads_};
    part_on(device_, workspace) = arena.rest();
    tuned_algorithm(device_).run(
        input_, rule_, {kept.rows, kept.count, static_cast<T*>(kept.scores)}, workspace, stream);
  }

 private:
  Device device_;
  int threads_;
  Rule rule_;
  BoxInput<T> input_;
};

template <class Use>
nms_status with_request(const nms_boxes* boxes, const nms_suppress_options* options, Use use) {
  return status_of([&] {
    require(boxes != nullptr && options != nullptr, "the boxes or the options are a null pointer");
    if (boxes->type == NMS_FLOAT32) return use(SuppressRequest<float>(*boxes, *options));
    require(boxes->type == NMS_FLOAT64, "the boxes' type must be NMS_FLOAT32 or NMS_FLOAT64");
    use(SuppressRequest<double>(*boxes, *options));
  });
}

}  // namespace
}  // namespace nms::c

nms_suppress_options nms_suppress_defaults() {
  return {nms::Rule().iou_threshold, nms::Workspace().threads, nullptr};
}

nms_status nms_suppress_workspace_size(const nms_boxes* boxes, const nms_suppress_options* options,
                                       size_t* bytes) {
  return nms::c::with_request(boxes, options, [&](const auto& request) {
    nms::require(bytes != nullptr, "bytes is a null pointer");
    *bytes = request.workspace_size();
  });
}

nms_status nms_suppress(const nms_boxes* boxes, const nms_suppress_options* options,
                        const nms_kept* kept, void* workspace, size_t workspace_bytes,
                        void* stream) {
  return nms::c::with_request(boxes, options, [&](auto request) {
    nms::require(kept != nullptr && workspace != nullptr,
                 "the answer or the workspace is a null pointer");
    request.run(*kept, {static_cast<std::byte*>(workspace), workspace_bytes},
                static_cast<nms::Stream>(stream));
  });
}
