// nms, batched_nms, soft_nms, padded_nms and merge.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>

#include "algorithms/class_shift.hpp"
#include "algorithms/ieee_mode.hpp"
#include "algorithms/input_checks.hpp"
#include "algorithms/parameters.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/require.hpp"
#include "algorithms/suppress.hpp"
#include "python/core/arguments.hpp"
#include "python/core/host_counts.hpp"
#include "python/core/module.hpp"
#include "python/core/rows.hpp"

namespace nms::python {
namespace {

namespace nb = nanobind;

// The arguments that all the functions have.
struct Given {
  nb::handle kind, boxes, scores, idxs, iou_threshold;
  nb::dict keywords;
  nb::handle models = nb::none();
};

// What a call that waits has found. The first `count` indices are rows.
struct Found {
  Result indices;
  std::int32_t count = 0;
  Result owners{};
};

// One call, from its arguments to its method's launch.
class BoxCall {
 public:
  explicit BoxCall(const Given& given)
      : session(given.kind),
        shapes(session, given.boxes),
        options(given.iou_threshold, given.keywords, shapes.told_shape()),
        rows(session, shapes, options.rule.variant.chosen_shape(), options.states_shape,
             given.scores, {"idxs", given.idxs, options.images, given.models}) {
    if (options.rule.agnostic) rows.classes.reset();
    if (!options.rule.variant.fuses()) rows.models.reset();
    shapes.allow_transposing();
  }

  // Rows alone would pass for the answer of a rule that merges, and are not.
  void refuse_merging() const {
    if (!options.rule.variant.merges()) return;
    throw std::invalid_argument("the rule " + name_of(options.rule.variant) +
                                " makes new boxes, which only nms_bench.merge() returns");
  }

  // A result in the precision of the work, with an entry of so many numbers for each row.
  Result reals(std::optional<std::int64_t> width = std::nullopt) {
    return session.result(rows.in_precision([](auto type) { return kElementOf<decltype(type)>; }),
                          width ? Sizes{rows.count, *width} : Sizes{rows.count});
  }

  // On a GPU this only launches, once `inspects_rows` has copied what the rule has to look at. The
  // indices are allocated afterwards, while the kernel runs.
  void start(bool inspects_rows, void* new_scores = nullptr, void* new_boxes = nullptr) {
    rows.in_precision([&]<class T>(T /*type*/) {
      start_in<T>(inspects_rows, static_cast<T*>(new_scores), static_cast<Box<T>*>(new_boxes));
    });
  }

  // Needs no GIL.
  void deliver(const Result& indices, void* count, void* owners = nullptr) const {
    session.deliver({kept_, misfits_, indices.element, indices.data,
                     static_cast<std::int32_t>(indices.shape[0]), count, owners_, owners,
                     owners_ != nullptr ? rows.count : 0});
  }

  // Waits for the count.
  Found finish() {
    const Element index = session.index_type();
    Found found{
        session.result(index, {session.device() == Device::cpu ? *kept_.count : rows.count})};
    if (options.rule.gives_owners) found.owners = session.result(index, {rows.count});
    // The low half of an int64 serves either index type.
    static_assert(std::endian::native == std::endian::little);
    const HostCounts word(session.device(), 1);
    {
      const nb::gil_scoped_release unlocked;
      deliver(found.indices, word.address(), found.owners.data);
      found.count = word.await(session)[0];
    }
    if (found.count == kMisfitCount) rows.refuse_misfit(session.device());
    return found;
  }

  Session session;
  ShapeColumn shapes;
  Options options;
  RowArrays rows;

 private:
  template <class T>
  void start_in(bool inspects_rows, T* new_scores, Box<T>* new_boxes) {
    const Algorithm* named = nullptr;
    if (!options.algorithm.is_none()) {
      named = &find_algorithm(text_of("algorithm", options.algorithm));
      session.require_device(named->name, named->device);
    }
    const Rule& rule = options.rule;
    const BoxInput<T> input = rows.input<T>(session);
    const Algorithm& algorithm = named ? *named : tuned_algorithm(session.device());
    Workspace workspace = session.workspace(algorithm.workspace_size<T>(input.shape(), rule));
    workspace.threads = options.threads;
    kept_.count = session.scratch_for<std::int32_t>(input.count + 1);
    kept_.rows = kept_.count + 1;
    if (rule.gives_owners) owners_ = session.scratch_for<std::int32_t>(input.count);

    const nb::gil_scoped_release unlocked;
    misfits_ = session.convert();
    shapes.require_one_size(input.images);
    // A CPU method inspects the rows itself.
    if (inspects_rows && session.device() != Device::cpu)
      exact_algorithm(&algorithm, input, rule, session.device(), session.stream());
    algorithm.run(input, rule, {kept_.rows, kept_.count, new_scores, new_boxes, owners_}, workspace,
                  session.stream());
  }

  KeptRows kept_;
  std::int32_t* owners_ = nullptr;
  Misfits misfits_;
};

nb::object kept_rows(nb::handle kind, nb::handle boxes, nb::handle scores, nb::handle idxs,
                     nb::handle iou_threshold, const nb::dict& keywords) {
  BoxCall call({kind, boxes, scores, idxs, iou_threshold, keywords});
  call.refuse_merging();
  call.session.require_waiting("; padded_nms does not wait");
  call.start(/*inspects_rows=*/true);
  const Found found = call.finish();
  return call.session.hand_over(found.indices, found.count);
}

nb::object owned_rows(nb::handle kind, nb::handle boxes, nb::handle scores, nb::handle idxs,
                      nb::handle iou_threshold, const nb::dict& keywords) {
  BoxCall call({kind, boxes, scores, idxs, iou_threshold, keywords});
  call.refuse_merging();
  call.options.rule.gives_owners = true;
  call.session.require_waiting();
  call.start(/*inspects_rows=*/true);
  const Found found = call.finish();
  return nb::make_tuple(call.session.hand_over(found.indices, found.count),
                        call.session.hand_over(found.owners));
}

nb::object scored_rows(nb::handle kind, nb::handle boxes, nb::handle scores, nb::handle idxs,
                       nb::handle iou_threshold, const nb::dict& keywords) {
  BoxCall call({kind, boxes, scores, idxs, iou_threshold, keywords});
  call.refuse_merging();
  require(call.options.rule.variant.decays(),
          "rule must be 'soft-linear', 'soft-gaussian' or 'matrix'");
  call.session.require_waiting();
  const Result new_scores = call.reals();
  call.start(/*inspects_rows=*/true, new_scores.data);
  const Found found = call.finish();
  return nb::make_tuple(call.session.hand_over(found.indices, found.count),
                        call.session.hand_over(new_scores, found.count));
}

// The fields of _merge.Merged.
nb::object merged_rows(nb::handle kind, nb::handle boxes, nb::handle scores, nb::handle idxs,
                       nb::handle models, nb::handle iou_threshold, const nb::dict& keywords) {
  BoxCall call({kind, boxes, scores, idxs, iou_threshold, keywords, models});
  Session& session = call.session;
  require(call.options.rule.variant.merges(), "rule must be 'greedy-nmm', 'nmm', 'wbf' or 'nmw'");
  call.options.rule.gives_owners = true;
  session.require_waiting();
  const Result new_boxes = call.reals(4);
  const Result new_scores = call.reals();
  call.start(/*inspects_rows=*/true, new_scores.data, new_boxes.data);
  const auto [indices, count, owners] = call.finish();
  return nb::make_tuple(session.hand_over(new_boxes, count), session.hand_over(new_scores, count),
                        session.hand_over(indices, count), session.hand_over(owners));
}

nb::object padded_rows(nb::handle kind, nb::handle boxes, nb::handle scores, nb::handle idxs,
                       nb::handle iou_threshold, const nb::dict& keywords) {
  BoxCall call({kind, boxes, scores, idxs, iou_threshold, keywords});
  call.refuse_merging();
  Session& session = call.session;
  const std::int32_t size =
      call.rows.images ? call.rows.count : call.options.given_max_out.value_or(call.rows.count);
  require(size <= kMaxRows, "max_out is the padded length, and must be at most 100,000,000");
  // Negative scores and crossed polygons are no reason to wait. A CPU method refuses them. A GPU
  // lists no row with such a score, and such a polygon overlaps nothing there.
  const bool inspects_rows = has_quirks(call.options.rule);
  if (inspects_rows) session.require_waiting("; this library's rule has to look at the boxes");
  call.start(inspects_rows);
  const Result indices = session.result(session.index_type(), {size});
  const Result count = session.result(indices.element, {});
  {
    const nb::gil_scoped_release unlocked;
    call.deliver(indices, count.data);
  }
  return nb::make_tuple(session.hand_over(indices), session.hand_over(count));
}

std::vector<std::string> runnable_algorithms() {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) {
    if (!algorithm.unavailable_reason()) names.push_back(algorithm.name);
  }
  return names;
}

// The fields of _keywords.Rule: what the keywords and a profile mean for float32 boxes.
nb::tuple resolved_rule(nb::handle iou_threshold, const nb::dict& keywords) {
  const IeeeMode ieee;
  const Rule rule = Options(iou_threshold, keywords).rule;
  const TypedRule<float> typed(rule);
  const Convention& convention = rule.convention;
  nb::object shift = nb::none();
  if (rule.class_shift && shifts_classes({.count = 1, .has_classes = true}, rule)) {
    shift = nb::make_tuple(rule.class_shift->offset, rule.class_shift->most_merged_rows,
                           rule.class_shift->shifts_larger_images);
  }
  return nb::make_tuple(name_of(rule.variant), rule.variant.is_plain_greedy(), typed.pair.threshold,
                        convention.overlap == Overlap::divide, convention.suppress_at_threshold,
                        convention.plus_one, convention.repair_corners, convention.higher_row_first,
                        typed.has_score_min ? std::optional(typed.score_min) : std::nullopt,
                        rule.top_k, rule.max_per_class, rule.max_out, rule.agnostic, shift);
}

// The fields of _keywords.Keyword, for each parameter.
nb::list parameter_table() {
  constexpr std::array kTypes = {"flag", "toggle", "count", "number", "word"};
  nb::list table;
  for (const Parameter& one : parameters()) {
    const char* const type =
        takes_numbers(one) ? "numbers" : kTypes.at(static_cast<std::size_t>(one.type));
    table.append(nb::make_tuple(one.name, type, one.help, one.words,
                                one.section == Parameter::Section::variant));
  }
  return table;
}

}  // namespace

void define_boxes(nb::module_& module) {
  define_open(module, "kept_rows", kept_rows);
  define_open(module, "owned_rows", owned_rows);
  define_open(module, "merged_rows", merged_rows);
  define_open(module, "scored_rows", scored_rows);
  define_open(module, "padded_rows", padded_rows);
  define_open(module, "resolved_rule", resolved_rule);
  module.def("parameters", parameter_table);
  module.def("runnable_algorithms", runnable_algorithms);
}

}  // namespace nms::python
