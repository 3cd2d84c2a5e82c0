#include "harness/boxes/prepared_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "algorithms/convention.hpp"
#include "harness/trial.hpp"
#include "harness/workspace_limit.hpp"

namespace nms::harness {
namespace {

// As an int32 or a float it is negative, so it is no row, count or new score. Nor is it 0 or 1.
constexpr std::byte kPoison{0xA5};

// No method reads the bounding boxes of a shape that is more than a box, so they are not copied.
template <class T>
std::span<const Box<T>> boxes_to_upload(const datasets::BoxSet<T>& set) {
  return std::span(set.boxes).first(comes_as_boxes(set.box_shape()) ? set.boxes.size() : 0);
}

std::span<const std::uint64_t> words_of(const datasets::MaskSet& masks) {
  return masks.words != nullptr ? *masks.words : std::span<const std::uint64_t>();
}

// In the order of BoxInput's members.
template <class T>
auto columns_of(const datasets::BoxSet<T>& set) {
  const auto bytes = [](const auto& column) -> std::span<const std::byte> {
    return as_bytes(std::span(column));
  };
  return std::array{bytes(boxes_to_upload(set)), bytes(set.scores),
                    bytes(set.classes),          bytes(set.images),
                    bytes(set.angles),           bytes(set.coordinates),
                    bytes(set.masks.pixels),     bytes(set.masks.windows),
                    bytes(words_of(set.masks)),  bytes(set.models)};
}

template <class Item>
std::vector<Item> copy_of(const Item* items, std::int32_t count) {
  return items != nullptr ? std::vector<Item>(items, items + count) : std::vector<Item>();
}

}  // namespace

template <class T>
std::optional<std::string> refusal(const Algorithm& algorithm, const Shape& shape, const Rule& rule,
                                   std::uint64_t max_workspace) {
  if (auto reason = algorithm.refusal_of(rule)) return reason;
  if (auto reason = algorithm.unavailable_reason()) return reason;
  try {
    return workspace_refusal(algorithm.workspace_size<T>(shape, rule), max_workspace);
  } catch (const Skipped& declined) {
    return declined.what();
  }
}

template <class T>
std::optional<std::string> refusal(const Algorithm& algorithm, const datasets::BoxSet<T>& set,
                                   const Rule& rule, std::uint64_t max_workspace) {
  if (auto reason = refusal<T>(algorithm, set.shape(), rule, max_workspace)) return reason;
  const auto quirk = follows_quirks(algorithm.name) ? std::nullopt : quirk_in(set.view(), rule);
  if (!quirk) return std::nullopt;
  return "leaves this input to cpu-reference and cpu-tuned: " + *quirk;
}

template <class T>
PreparedCall<T>::PreparedCall(Algorithm algorithm, const datasets::BoxSet<T>& set, const Rule& rule,
                              std::shared_ptr<Backend> backend, bool transfers, OutputLayout layout)
    : algorithm_(std::move(algorithm)),
      rule_(rule),
      backend_(std::move(backend)),
      transfers_(transfers && backend_->device() != Device::cpu),
      layout_(layout) {
  const std::size_t count = set.boxes.size();
  const auto if_present = [&]<class Item>(const std::vector<Item>& column, std::size_t width = 1) {
    return this->template allocate_column<Item>(column.empty() ? 0 : width * count);
  };
  const datasets::MaskSet& masks = set.masks;
  input_ = {.count = set.size(),
            .boxes = allocate_column<Box<T>>(boxes_to_upload(set).size()),
            .scores = allocate_column<T>(count),
            .classes = if_present(set.classes),
            .images = if_present(set.images),
            .angles = if_present(set.angles),
            .coordinates = if_present(set.coordinates, numbers_per_row(set.outline)),
            .masks = {if_present(masks.pixels, std::size_t{1} * masks.height * masks.width),
                      masks.view().height, masks.view().width, if_present(masks.windows),
                      allocate_column<std::uint64_t>(words_of(masks).size())},
            .models = if_present(set.models)};
  const std::size_t row_bytes = layout_.entry_bytes * set.size();
  output_.rows = own<std::int32_t>(backend_->allocate(row_bytes));
  output_.count = own<std::int32_t>(backend_->allocate(sizeof(std::int32_t)));
  downloaded_.count = own<std::int32_t>(backend_->allocate_host(sizeof(std::int32_t) + row_bytes));
  downloaded_.rows = downloaded_.count + 1;
  const auto allocate_output = [&]<class Item>(Item*& on_device, Item*& on_host) {
    on_device = this->template own<Item>(backend_->allocate(sizeof(Item) * count));
    on_host = this->template own<Item>(backend_->allocate_host(sizeof(Item) * count));
  };
  if (rule.variant.changes_scores()) allocate_output(output_.scores, downloaded_.scores);
  if (rule.variant.merges()) allocate_output(output_.boxes, downloaded_.boxes);
  if (rule.gives_owners) allocate_output(output_.owners, downloaded_.owners);

  const WorkspaceSize size = algorithm_.workspace_size<T>(set.shape(), rule_);
  if (size.host > 0)
    workspace_.host = {own<std::byte>(backend_->allocate_host(size.host)), size.host};
  if (size.device > 0) {
    workspace_.device = {own<std::byte>(backend_->allocate(size.device)), size.device};
  }
  load(set);
}

template <class T>
template <class Item>
Item* PreparedCall<T>::own(Memory memory) {
  return reinterpret_cast<Item*>(memory_.emplace_back(std::move(memory)).get());
}

template <class T>
template <class Item>
Item* PreparedCall<T>::allocate_column(std::size_t count) {
  Upload& upload = uploads_.emplace_back(Upload{nullptr, nullptr, count * sizeof(Item)});
  if (count == 0) return nullptr;
  upload.to = own<std::byte>(backend_->allocate(upload.bytes));
  if (transfers_) upload.from = own<std::byte>(backend_->allocate_host(upload.bytes));
  return reinterpret_cast<Item*>(upload.to);
}

template <class T>
void PreparedCall<T>::load(const datasets::BoxSet<T>& set) {
  const auto columns = columns_of(set);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Upload& upload = uploads_[i];
    if (columns[i].size() != upload.bytes) {
      throw std::invalid_argument("a column of the box set has the wrong length");
    }
    backend_->copy(transfers_ ? upload.from : upload.to, columns[i].data(), upload.bytes);
  }
  backend_->wait();
}

template <class T>
bool PreparedCall<T>::holds(const datasets::BoxSet<T>& set) {
  const auto holds_column = [&](const Upload& upload, std::span<const std::byte> column) {
    std::vector<std::byte> present(upload.bytes);
    backend_->copy(present.data(), upload.to, upload.bytes);
    backend_->wait();
    return std::ranges::equal(present, column);
  };
  const auto columns = columns_of(set);
  return std::equal(uploads_.begin(), uploads_.end(), columns.begin(), holds_column);
}

template <class T>
void PreparedCall<T>::call() {
  if (transfers_) {
    for (const auto& [to, from, bytes] : uploads_) {
      if (bytes > 0) backend_->copy(to, from, bytes);
    }
  }
  algorithm_.run(input_, rule_,
                 {output_.rows, output_.count, output_.scores, output_.boxes, output_.owners},
                 workspace_, backend_->stream());
  if (transfers_) download();
}

template <class T>
void PreparedCall<T>::download() {
  if (layout_.has_count) {
    backend_->copy(downloaded_.count, output_.count, sizeof(std::int32_t));
    backend_->wait();
  } else {
    *downloaded_.count = input_.count;
  }
  const std::int32_t count = *downloaded_.count;
  if (count < 0 || count > input_.count) {
    throw WrongAnswer(fmt::format("the count of kept rows is unwritten or impossible: {} of {}",
                                  count, input_.count));
  }
  backend_->copy(downloaded_.rows, output_.rows, layout_.entry_bytes * count);
  const auto fetch = [&]<class Item>(Item* to, const Item* from, std::int32_t length) {
    if (from != nullptr) backend_->copy(to, from, sizeof(Item) * length);
  };
  fetch(downloaded_.scores, output_.scores, count);
  fetch(downloaded_.boxes, output_.boxes, count);
  fetch(downloaded_.owners, output_.owners, input_.count);
}

template <class T>
void PreparedCall<T>::poison() {
  backend_->wait();
  backend_->fill(output_.rows, kPoison, layout_.entry_bytes * input_.count);
  const auto spoil = [&]<class Item>(Item* items) {
    if (items != nullptr) backend_->fill(items, kPoison, sizeof(Item) * input_.count);
  };
  spoil(output_.scores);
  spoil(output_.boxes);
  spoil(output_.owners);
  backend_->fill(output_.count, kPoison, sizeof(std::int32_t));
  backend_->fill(workspace_.device.data(), kPoison, workspace_.device.size());
  std::fill(workspace_.host.begin(), workspace_.host.end(), kPoison);
}

template <class T>
std::span<const std::byte> PreparedCall<T>::output_bytes() {
  download();
  backend_->wait();
  return {reinterpret_cast<const std::byte*>(downloaded_.rows),
          layout_.entry_bytes * *downloaded_.count};
}

template <class T>
std::vector<T> PreparedCall<T>::new_scores() const {
  return copy_of(downloaded_.scores, *downloaded_.count);
}

template <class T>
Kept<T> PreparedCall<T>::scored_answer() {
  return {answer(), new_scores(), copy_of(downloaded_.boxes, *downloaded_.count),
          copy_of(downloaded_.owners, input_.count)};
}

template class PreparedCall<float>;
template class PreparedCall<double>;
template std::optional<std::string> refusal<float>(const Algorithm&, const Shape&, const Rule&,
                                                   std::uint64_t);
template std::optional<std::string> refusal<double>(const Algorithm&, const Shape&, const Rule&,
                                                    std::uint64_t);
template std::optional<std::string> refusal(const Algorithm&, const datasets::BoxSet<float>&,
                                            const Rule&, std::uint64_t);
template std::optional<std::string> refusal(const Algorithm&, const datasets::BoxSet<double>&,
                                            const Rule&, std::uint64_t);

}  // namespace nms::harness
