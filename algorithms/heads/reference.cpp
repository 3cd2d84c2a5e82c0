// head-reference: lists an image's candidates one score at a time, and gives them to cpu-reference.
// It allocates, and its time is quadratic in the candidates.
#include <algorithm>
#include <vector>

#include "algorithms/heads/writer.hpp"
#include "algorithms/registry.hpp"

namespace nms::heads {
namespace {

using Candidates = std::vector<Candidate>;

Candidates candidates_of_anchor(const Decoder& decoder, std::int32_t image, std::int32_t anchor) {
  if (decoder.head.has_objectness && !decoder.passes(decoder.objectness(image, anchor))) return {};
  Candidates all;
  all.reserve(decoder.head.classes);
  for (std::int32_t label = 0; label < decoder.head.classes; ++label)
    all.push_back({anchor, label, decoder.score(image, anchor, label) + 0.0F});
  if (decoder.multi_label) return all;
  if (std::ranges::any_of(all, [](const Candidate& one) { return std::isnan(one.score); }))
    return {};
  return {*std::ranges::max_element(all, {}, &Candidate::score)};
}

// Anchor by anchor, and at most top_k.
Candidates candidates_of_image(const HeadCall& call, std::int32_t image) {
  const Decoder& decoder = call.decoder;
  Candidates all;
  for (std::int32_t anchor = 0; anchor < decoder.head.anchors; ++anchor) {
    for (const Candidate& one : candidates_of_anchor(decoder, image, anchor)) {
      if (decoder.admits(image, one, call.filter) &&
          decoder.is_valid(image, one, decoder.box(image, one)))
        all.push_back(one);
    }
  }
  if (std::ssize(all) <= decoder.top_k) return all;
  if (decoder.ties.higher_row_first) std::ranges::reverse(all);
  if (!decoder.head.is_nms_free) std::ranges::stable_sort(all, std::greater(), &Candidate::score);
  all.resize(decoder.top_k);
  std::ranges::sort(all, {}, [](const Candidate& one) { return std::pair(one.anchor, one.label); });
  return all;
}

Candidates survivors_of(const Candidates& all, const HeadCall& call, std::int32_t image) {
  std::vector<Box<float>> boxes;
  std::vector<float> scores;
  std::vector<std::int32_t> labels;
  std::vector<float> angles;
  for (const Candidate& one : all) {
    boxes.push_back(call.decoder.box(image, one));
    scores.push_back(one.score);
    labels.push_back(one.label);
    angles.push_back(call.decoder.angle(image, one));
  }
  const BoxInput<float> input{static_cast<std::int32_t>(all.size()),
                              boxes.data(),
                              scores.data(),
                              labels.data(),
                              nullptr,
                              call.decoder.head.is_oriented ? angles.data() : nullptr};
  const Algorithm& reference = find_algorithm("cpu-reference");
  std::vector<std::byte> memory(reference.workspace_size<float>(input.shape(), call.rule).host);
  std::vector<std::int32_t> kept(all.size());
  std::vector<float> new_scores(all.size());
  std::int32_t count = 0;
  Output output{kept.data(), &count};
  const bool changes_scores = call.rule.variant.changes_scores();
  if (changes_scores) output.scores = new_scores.data();
  reference.run(input, call.rule, output, {.host = memory});

  Candidates survivors;
  for (std::int32_t place = 0; place < count; ++place) {
    survivors.push_back(all[kept[place]]);
    if (changes_scores) survivors.back().score = new_scores[place];
  }
  return survivors;
}

void run_reference(const HeadCall& call) {
  for (std::int32_t image = 0; image < call.decoder.head.images; ++image) {
    Candidates kept = candidates_of_image(call, image);
    if (!call.decoder.head.is_nms_free) kept = survivors_of(kept, call, image);
    const SlotWriter writer(call.decoder, call.detections, image);
    for (std::int32_t slot = 0; slot < call.decoder.max_out; ++slot)
      slot < std::ssize(kept) ? writer.write(slot, kept[slot]) : writer.write_empty(slot);
    call.detections.counts[image] = static_cast<std::int32_t>(kept.size());
  }
}

}  // namespace
}  // namespace nms::heads

namespace nms {
HeadMethod head_reference() {
  return {[](const HeadCall& /*call*/) { return WorkspaceSize(); }, heads::run_reference};
}
}  // namespace nms
