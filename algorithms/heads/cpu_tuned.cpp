// head-cpu-tuned: scans an image's scores once, and gives only its candidates to cpu-tuned. Threads
// share the images.
#include <algorithm>
#include <numeric>

#include "algorithms/cpu/tuned/team.hpp"
#include "algorithms/heads/cpu_scan.hpp"
#include "algorithms/heads/rows.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/require.hpp"
#include "algorithms/suppress.hpp"

namespace nms::heads {
namespace {

// They allow for every score to pass, but only the part that the candidates need is touched.
struct KeyBuffers {
  KeyBuffers(Arena& arena, const Decoder& decoder)
      : by_anchor(arena.take<Key>(decoder.head.anchors + 1)),
        keys(arena.take<Key>(capacity(decoder))),
        spare(arena.take<Key>(capacity(decoder))) {}

  static std::size_t capacity(const Decoder& decoder) {
    return static_cast<std::size_t>(decoder.head.anchors) * decoder.candidates_per_anchor();
  }

  Key* by_anchor;
  Key* keys;
  Key* spare;
};

// A stable counting sort, so that an anchor's classes stay in order.
void sort_by_anchor(const Decoder& decoder, std::int32_t count, KeyBuffers& buffers) {
  const auto anchor_of = [&](Key key) { return decoder.place_in(key) / decoder.head.classes; };
  const std::span starts(buffers.by_anchor, decoder.head.anchors + 1);
  std::ranges::fill(starts, 0);
  for (const Key key : std::span(buffers.keys, count)) ++starts[anchor_of(key) + 1];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  for (const Key key : std::span(buffers.keys, count))
    buffers.spare[starts[anchor_of(key)]++] = key;
  std::swap(buffers.keys, buffers.spare);
}

// The keys of the valid candidates that top_k leaves, anchor by anchor.
std::span<const Key> chosen_keys(const HeadCall& call, std::int32_t image, KeyBuffers buffers) {
  const Decoder& decoder = call.decoder;
  const std::int32_t count = scan_on_cpu(call, image, buffers.keys, buffers.by_anchor);
  if (decoder.multi_label && scans_class_by_class(decoder.head))
    sort_by_anchor(decoder, count, buffers);
  Key* end = std::remove_if(buffers.keys, buffers.keys + count, [&](Key key) {
    const Candidate one = decoder.candidate_of(image, key);
    return !decoder.is_valid(image, one, decoder.box(image, one));
  });
  if (end - buffers.keys <= decoder.top_k) return {buffers.keys, end};
  Key* const first_cut = buffers.spare + decoder.top_k;
  std::nth_element(buffers.spare, first_cut, std::copy(buffers.keys, end, buffers.spare));
  return {buffers.keys,
          std::remove_if(buffers.keys, end, [&](Key key) { return key >= *first_cut; })};
}

void detect_in_image(const HeadCall& call, std::int32_t image, std::span<std::byte> memory,
                     int threads) {
  const Decoder& decoder = call.decoder;
  Arena arena(memory);
  const std::span<const Key> keys = chosen_keys(call, image, KeyBuffers(arena, decoder));
  const SlotWriter writer(decoder, call.detections, image);
  auto count = static_cast<std::int32_t>(keys.size());
  if (decoder.head.is_nms_free) {
    for (std::int32_t slot = 0; slot < count; ++slot)
      writer.write(slot, decoder.candidate_of(image, keys[slot]));
  } else if (count > 0) {
    const CandidateRows rows(arena, call, count, false);
    for (std::int32_t row = 0; row < count; ++row) rows.set(row, decoder, image, keys[row]);
    tuned_algorithm(Device::cpu)
        .run(rows.input(decoder.head), call.rule, rows.output(), {arena.rest(), {}, threads});
    count = *rows.kept.count;
    for (std::int32_t slot = 0; slot < count; ++slot) writer.write(slot, rows.kept_at(slot));
  }
  for (std::int32_t slot = count; slot < decoder.max_out; ++slot) writer.write_empty(slot);
  call.detections.counts[image] = count;
}

std::size_t bytes_per_thread(const HeadCall& call) {
  const std::int32_t rows = call.decoder.rows_per_image();
  require(rows <= kMaxRows, "an image may have over 100,000,000 candidates; give a top_k");
  const auto bytes_for = [&](std::int32_t count) {
    const Shape shape = CandidateRows::shape_of(call, count, false);
    return Arena::bytes_for<CandidateRows>(call, count, false) +
           tuned_algorithm(Device::cpu).workspace_size<float>(shape, call.rule).host;
  };
  // Some libraries shift classes only up to a number of rows, so fewer rows may need more room.
  const std::int32_t shifted_rows =
      call.rule.class_shift ? std::min(rows, call.rule.class_shift->most_merged_rows) : rows;
  return Arena::bytes_for<KeyBuffers>(call.decoder) +
         std::max(bytes_for(rows), bytes_for(shifted_rows));
}

cpu::Team team_for(const HeadCall& call) {
  return cpu::Team(std::clamp(call.decoder.head.images, 1, call.threads));
}

WorkspaceSize cpu_workspace_size(const HeadCall& call) {
  return {.host = team_for(call).size() * bytes_per_thread(call)};
}

// The size is checked first, since no exception may leave a thread.
void run_on_cpu(const HeadCall& call) {
  const cpu::Team team = team_for(call);
  const std::size_t bytes = bytes_per_thread(call);
  require(call.workspace.host.size() >= team.size() * bytes,
          "the workspace is smaller than workspace_size() asks for");
  team.for_each_part(call.decoder.head.images, [&](int part, cpu::Range images) {
    const IeeeMode ieee;
    for (std::int32_t image = images.begin; image < images.end; ++image)
      detect_in_image(call, image, call.workspace.host.subspan(part * bytes, bytes),
                      team.size() == 1 ? call.threads : 1);
  });
}

}  // namespace
}  // namespace nms::heads

namespace nms {
HeadMethod head_cpu_tuned() { return {heads::cpu_workspace_size, heads::run_on_cpu}; }
}  // namespace nms
