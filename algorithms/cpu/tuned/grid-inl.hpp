// One group's boxes, sorted by the cell of their centre in a uniform grid. The cells of a band, a
// line of the grid along x, are consecutive, so a search reads one run of packs in each band.
// Compiled once per SIMD target.
#if defined(NMS_CPU_GRID_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NMS_CPU_GRID_INL
#undef NMS_CPU_GRID_INL
#else
#define NMS_CPU_GRID_INL
#endif

#include "algorithms/cpu/tuned/gather-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nms::cpu::HWY_NAMESPACE {

// Boxes are read this many at a time, so that the loops over them vectorise.
inline constexpr std::int32_t kBatch = 128;

template <class T>
using Batch = BoxColumns<T, kBatch>;

template <class T>
HWY_INLINE Box<T> centre_of(const Box<T>& box) {
  const T x = SpatialGrid<T>::centre(box.x1, box.x2);
  const T y = SpatialGrid<T>::centre(box.y1, box.y2);
  return {x, y, x, y};
}

// Where the cells lie. Any layout gives the same conflicts.
template <class T>
struct CellLayout {
  struct Axis {
    Axis(T low, T high, std::int32_t count)
        : origin(low), cells_per_unit(steps_per_unit<T>(count, high - low)), cells(count) {}

    // Keeps the order of positions. Those outside the grid fall into the first or the last cell.
    HWY_INLINE std::int32_t cell_at(T position) const {
      return static_cast<std::int32_t>(
          lesser(greater((position - origin) * cells_per_unit, T{0}), static_cast<T>(cells - 1)));
    }

    T origin;
    T cells_per_unit;
    std::int32_t cells;
  };

  HWY_INLINE std::int32_t cell_at(T left, T top) const {
    return y.cell_at(top) * x.cells + x.cell_at(left);
  }

  Axis x;
  Axis y;
};

// A box is named by its slot: its pack x kPack + its lane.
template <class T, bool kPlain>
class CentreGrid {
 public:
  CentreGrid(PairTest<T, kPlain> pair, const RankedGroup<T>& group, const CellLayout<T>& layout,
             Scratch& scratch)
      : packs_(scratch.take<Pack>(packs_for(group.size))),
        starts_(scratch.take<std::uint32_t>(layout.x.cells * layout.y.cells + 1)),
        slots_(scratch.take<std::uint32_t>(whole_packs(group.size))),
        rows_(scratch.take<std::int32_t>(group.size)) {
    auto* const rows_by_slot = Scratch(scratch).take<std::int32_t>(group.size);
    find_cells(pair, group, layout);
    sort_by_cell(group.size, layout.x.cells * layout.y.cells, rows_by_slot);
    fill(pair, group, rows_by_slot);
  }

  // The slot after the last box has a pack too, so that a search may read it.
  static std::int32_t packs_for(std::int32_t boxes) { return boxes / kPack + 1; }

  const BoxColumns<T, kPack>& pack(std::size_t index) const { return packs_[index]; }
  std::uint32_t first_slot(std::size_t cell) const { return starts_[cell]; }
  std::uint32_t slot(std::size_t rank) const { return slots_[rank]; }
  std::int32_t row(std::size_t rank) const { return rows_[rank]; }

 private:
  using Pack = BoxColumns<T, kPack>;

  // Leaves each rank's cell in slots_. Arguments are copies, which no store can alias.
  HWY_NOINLINE void find_cells(PairTest<T, kPlain> pair, const RankedGroup<T> group,
                               const CellLayout<T> layout) const {
    std::int32_t* HWY_RESTRICT rows = rows_;
    for (std::int32_t rank = 0; rank < group.size; ++rank) rows[rank] = group.row(rank);
    Batch<T> batch;
    for (std::int32_t first = 0; first < group.size; first += kBatch) {
      const std::int32_t count = std::min(kBatch, group.size - first);
      for (std::int32_t i = 0; i < count; i += kPack) {
        gather_pack(pair, group, rows + first + i, count - i, batch, i);
      }
      std::uint32_t* HWY_RESTRICT cells = slots_ + first;
      for (std::int32_t i = 0; i < whole_packs(count); ++i) {
        const Box<T> centre = centre_of(batch[i]);
        cells[i] = layout.cell_at(centre.x1, centre.y1);
      }
    }
  }

  // A counting sort, which fills each cell from its end.
  HWY_NOINLINE void sort_by_cell(std::int32_t size, std::int32_t cells,
                                 std::int32_t* rows_by_slot) const {
    std::uint32_t* const starts = starts_;
    std::uint32_t* const slots = slots_;
    const std::int32_t* const rows = rows_;
    std::fill_n(starts, cells + 1, 0);
#pragma GCC unroll 4
    for (std::int32_t rank = 0; rank < size; ++rank) ++starts[slots[rank]];
    std::uint32_t sum = 0;
#pragma GCC unroll 4
    for (std::int32_t cell = 0; cell <= cells; ++cell) starts[cell] = sum += starts[cell];
#pragma GCC unroll 4
    for (std::int32_t rank = 0; rank < size; ++rank) {
      const std::uint32_t slot = --starts[slots[rank]];
      slots[rank] = slot;
      rows_by_slot[slot] = rows[rank];
    }
  }

  HWY_NOINLINE void fill(PairTest<T, kPlain> pair, const RankedGroup<T> group,
                         const std::int32_t* rows_by_slot) const {
    Pack* pack = packs_;
    for (std::int32_t first = 0; first <= group.size; first += kPack) {
      gather_pack(pair, group, rows_by_slot + first, group.size - first, *pack++, 0);
    }
  }

  Pack* packs_;
  std::uint32_t* starts_;  // By cell, and one more.
  std::uint32_t* slots_;   // By rank, as are the rows.
  std::int32_t* rows_;
};

}  // namespace nms::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
