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

template <class T>
std::array<std::span<const std::byte>, 5> columns_of(const datasets::BoxSet<T>& set) {
  return {as_bytes(std::span(set.boxes)), as_bytes(std::span(set.scores)),
          as_bytes(std::span(set.classes)), as_bytes(std::span(set.images)),
          as_bytes(std::span(set.angles))};
}

}  // namespace

template <class T>
std::optional<std::string> refusal(const Algorithm& algorithm, const Shape& shape, const Rule& rule,
                                   std::uint64_t max_workspace) {
  if (auto reason = algorithm.refusal(rule.variant)) return reason;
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
  const auto quirk = algorithm.name == "cpu-reference" ? std::nullopt : quirk_in(set.view(), rule);
  if (!quirk) return std::nullopt;
  return "leaves this input to cpu-reference: " + *quirk;
}

template <class T>
PreparedCall<T>::PreparedCall(Algorithm algorithm, const datasets::BoxSet<T>& set, const Rule& rule,
                              std::shared_ptr<Backend> backend, bool transfers, OutputLayout layout)
    : algorithm_(std::move(algorithm)),
      rule_(rule),
      backend_(std::move(backend)),
      transfers_(transfers && backend_->device() != Device::cpu),
      layout_(layout) {
  input_ = {set.size(),
            allocate_column<Box<T>>(set.boxes.size()),
            allocate_column<T>(set.boxes.size()),
            allocate_column<std::int32_t>(set.classes.empty() ? 0 : set.boxes.size()),
            allocate_column<std::int32_t>(set.images.empty() ? 0 : set.boxes.size()),
            allocate_column<T>(set.angles.empty() ? 0 : set.boxes.size())};
  const std::size_t row_bytes = layout_.entry_bytes * set.size();
  output_.rows = own<std::int32_t>(backend_->allocate(row_bytes));
  output_.count = own<std::int32_t>(backend_->allocate(sizeof(std::int32_t)));
  downloaded_.count = own<std::int32_t>(backend_->allocate_host(sizeof(std::int32_t) + row_bytes));
  downloaded_.rows = downloaded_.count + 1;
  if (rule.variant.changes_scores()) {
    output_.scores = own<T>(backend_->allocate(sizeof(T) * set.size()));
    downloaded_.scores = own<T>(backend_->allocate_host(sizeof(T) * set.size()));
  }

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
    for (const auto& [to, from, bytes] : uploads_) backend_->copy(to, from, bytes);
  }
  algorithm_.run(input_, rule_, {output_.rows, output_.count, output_.scores}, workspace_,
                 backend_->stream());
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
  if (output_.scores != nullptr)
    backend_->copy(downloaded_.scores, output_.scores, sizeof(T) * count);
}

template <class T>
void PreparedCall<T>::poison() {
  backend_->wait();
  backend_->fill(output_.rows, kPoison, layout_.entry_bytes * input_.count);
  if (output_.scores != nullptr) backend_->fill(output_.scores, kPoison, sizeof(T) * input_.count);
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
  const T* const scores = downloaded_.scores;
  return scores != nullptr ? std::vector<T>(scores, scores + *downloaded_.count) : std::vector<T>();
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
