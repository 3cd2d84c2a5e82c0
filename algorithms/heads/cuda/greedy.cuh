// Greedy NMS on one image in one block, from the scan's keys to the detections. The block has a
// table of kThreads boxes: first those kept so far, and then the next batch of candidates in rank
// order. It decides one batch after another, and stops at max_out. The usual image needs one batch.
#pragma once

#include "algorithms/cuda/tuned/resolve_word.cuh"
#include "algorithms/heads/cuda/neighbours.cuh"
#include "algorithms/heads/cuda/ranking.cuh"
#include "algorithms/heads/writer.hpp"
#include "algorithms/spatial_grid.hpp"

namespace nms::heads::gpu {

// This leaves half of the table for each batch.
inline constexpr int kMaxKeptInTable = kThreads / 2;

struct GreedyJob {
  Decoder decoder;
  Segments segments;
  Detections detections;
  ScreenedTest<float, true> test;
  SpatialGrid<float, true> grid;
  bool repairs_corners;
  bool compares_classes;  // Otherwise they are ignored, or shifted apart.
  float class_offset;     // 0 without a shift.
};

class GreedyImage {
 public:
  __device__ explicit GreedyImage(const GreedyJob& job)
      : job_(job),
        image_(static_cast<int>(blockIdx.x)),
        writer_(job.decoder, job.detections, image_) {}

  __device__ void run() {
    const Decoder& decoder = job_.decoder;
    RankedKeys keys(job_.segments, image_);
    int places_left = decoder.top_k;
    while (keys.left() > 0 && kept_ < decoder.max_out && places_left > 0) {
      const int first = decoder.head.is_nms_free ? 0 : kept_;
      const RankedKeys::Ranked ranked = keys.take_batch(kThreads - first, shared().sort.scratch);
      if (ranked.rank >= 0) enter(first + ranked.rank, ranked.key);
      __syncthreads();

      const int slot = thread_in_block();
      const Key key =
          slot >= first && slot < first + ranked.size ? shared().sort.keys[slot] : kNoKey;
      bool is_alive = key != kNoKey;
      if (places_left < keys.count()) {
        const BlockScan valid = block_scan(is_alive ? 1 : 0);
        is_alive &= valid.before < places_left;
      }
      places_left -= __syncthreads_count(is_alive);
      if (decoder.head.is_nms_free) {
        publish(is_alive, false);
      } else {
        decide(is_alive);
      }
      emit(key);
    }
    for (int slot = kept_ + thread_in_block(); slot < decoder.max_out; slot += kThreads)
      writer_.write_empty(slot);
    if (thread_in_block() == 0) job_.detections.counts[image_] = kept_;
  }

 private:
  enum class State { undecided, kept, dropped };

  struct Shared {
    Box<float> boxes[kThreads];  // As the pair test takes them.
    int labels[kThreads];
    union {
      struct {
        RankedKeys::Scratch scratch;
        Key keys[kThreads];  // By slot. An invalid candidate has kNoKey.
      } sort;
      NeighbourMasks neighbours;
    };
    RankMasks states[2][kWarpsPerBlock];  // For each word of the table.
  };

  __device__ static int first_bit(unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; }
  __device__ static Shared& shared() { return in_shared_memory<Shared>(); }

  __device__ void enter(int slot, Key key) const {
    const Candidate one = job_.decoder.candidate_of(image_, key);
    Box<float> box = job_.decoder.box(image_, one);
    shared().sort.keys[slot] = job_.decoder.is_valid(image_, one, box) ? key : kNoKey;
    const float by = shift_of(one.label);
    box = {box.x1 + by, box.y1 + by, box.x2 + by, box.y2 + by};
    shared().boxes[slot] = job_.repairs_corners ? with_ordered_corners(box) : box;
    shared().labels[slot] = one.label;
  }

  __device__ float shift_of(int label) const {
    return rounded_product(static_cast<float>(label), job_.class_offset);
  }

  __device__ static Box<float> moved_back(const Box<float>& box, float by) {
    return {box.x1 - by, box.y1 - by, box.x2 - by, box.y2 - by};
  }

  // Shifted classes cannot meet while every box stays within less than one offset. Each class can
  // then be searched where it was before the shift. The margin covers the rounding of up to 2^16
  // classes.
  __device__ bool may_meet_another_class(const Box<float>& box, int label) const {
    const Box<float> own = moved_back(box, shift_of(label));
    return min(own.x1, own.y1) < -0.2F * job_.class_offset ||
           max(own.x2, own.y2) > 0.75F * job_.class_offset;
  }

  // Ends with a barrier. Returns whether any box is undecided. The rounds take turns with two
  // copies of the states, so that one barrier a round is enough.
  __device__ bool publish(bool is_kept, bool is_undecided) {
    round_ ^= 1;
    const RankMasks masks{ballot(is_kept), ballot(is_undecided)};
    if (lane() == 0) states()[warp_in_block()] = masks;
    return __syncthreads_or(is_undecided) != 0;
  }

  __device__ RankMasks* states() const { return shared().states[round_]; }

  // One box's walk through the earlier boxes that lie near it, best first.
  struct Search {
    Box<float> box;
    int label;  // -1 if classes do not keep boxes apart.
    NeighbourMasks::Footprint footprint;
    unsigned later_words = 0;  // Those still to come that have such boxes.
    int word = 0;
    unsigned rest = 0;   // Of that word.
    bool waits = false;  // The first of the rest conflicts, and was undecided.
  };

  __device__ static unsigned near_in(int word, const Search& search) {
    return shared().neighbours.near(word, search.footprint) &
           (word < warp_in_block() ? kAllLanes : lower_lanes());
  }

  __device__ Search start_search(bool is_alive) const {
    const int slot = thread_in_block();
    const bool is_in_table = is_alive || slot < kept_;
    const Box<float> box = is_in_table ? shared().boxes[slot] : Box<float>{};
    const int label = is_in_table ? shared().labels[slot] : 0;
    const bool takes_part = is_in_table && !job_.test.pair().is_inert(box);
    const bool are_classes_apart =
        job_.class_offset == 0
            ? job_.compares_classes
            : __syncthreads_or(takes_part && may_meet_another_class(box, label)) == 0;
    const Box<float> core =
        moved_back(job_.grid.core_of(box), are_classes_apart ? shift_of(label) : 0);
    Search search{box, are_classes_apart ? label : -1,
                  shared().neighbours.fill(takes_part, core, are_classes_apart ? label : 0)};
    if (!is_alive || !takes_part) return search;
    const int own_word = warp_in_block();
#pragma unroll 4
    for (int word = 0; word < own_word; ++word) {
      if (shared().neighbours.near(word, search.footprint) != 0) search.later_words |= 1U << word;
    }
    if (near_in(own_word, search) != 0) search.later_words |= 1U << own_word;
    return search;
  }

  __device__ bool conflicts_with(int other, const Search& search) const {
    const Box<float> box = shared().boxes[other];
    const int label = shared().labels[other];
    const auto verdict = job_.test.screen(box, search.box);
    return verdict.is_possible && (label == search.label || search.label < 0) &&
           (verdict.is_certain || job_.test.exceeded_by(box, search.box));
  }

  // Goes on to the first box that conflicts and is not dropped. If that one is kept, this box is
  // dropped, and if there is none, it is kept. Most boxes meet their suppressor at once.
  __device__ State advance(Search& search) const {
    RankMasks masks = states()[search.word];
    search.waits = search.waits && has_bit(masks.kept | masks.undecided, first_bit(search.rest));
    while (true) {
      search.rest &= masks.kept | masks.undecided;
      if (search.rest == 0) {
        if (search.later_words == 0) return State::kept;
        search.word = first_bit(search.later_words);
        search.later_words &= search.later_words - 1;
        masks = states()[search.word];
        search.rest = near_in(search.word, search) & (masks.kept | masks.undecided);
        if (search.rest == 0) continue;
      }
      const int bit = first_bit(search.rest);
      search.waits = search.waits || conflicts_with(search.word * kWarp + bit, search);
      if (search.waits) return has_bit(masks.kept, bit) ? State::dropped : State::undecided;
      search.rest &= search.rest - 1;
    }
  }

  // Each round decides at least the best undecided box.
  __device__ void decide(bool is_alive) {
    Search search = start_search(is_alive);
    State state = thread_in_block() < kept_ ? State::kept
                  : !is_alive               ? State::dropped
                  : search.later_words == 0 ? State::kept
                                            : State::undecided;
    while (publish(state == State::kept, state == State::undecided)) {
      if (state == State::undecided) state = advance(search);
    }
  }

  // Writes the newly kept boxes, and moves them up behind the earlier ones in the table.
  __device__ void emit(Key key) {
    const int slot = thread_in_block();
    const bool has_table = !job_.decoder.head.is_nms_free;
    const int in_word = __popc(states()[lane()].kept);
    const unsigned own_word = states()[warp_in_block()].kept;
    const int first = has_table ? 0 : kept_;
    const int place = first + warp_reduce(lane() < warp_in_block() ? in_word : 0, cg::plus<int>()) +
                      __popc(own_word & lower_lanes());
    const bool is_new = key != kNoKey && has_bit(own_word, lane()) && place < job_.decoder.max_out;
    kept_ = min(first + warp_reduce(in_word, cg::plus<int>()), job_.decoder.max_out);
    const Box<float> box = is_new ? shared().boxes[slot] : Box<float>{};
    const int label = is_new ? shared().labels[slot] : 0;
    __syncthreads();
    if (!is_new) return;
    writer_.write(place, job_.decoder.candidate_of(image_, key));
    if (!has_table) return;
    shared().boxes[place] = box;
    shared().labels[place] = label;
  }

  const GreedyJob& job_;
  int image_;
  SlotWriter writer_;
  int kept_ = 0;
  int round_ = 0;
};

__global__ void __launch_bounds__(kThreads, 1)
    detect_greedy(const __grid_constant__ GreedyJob job) {
  wait_for_previous_kernel();
  GreedyImage(job).run();
}

}  // namespace nms::heads::gpu
