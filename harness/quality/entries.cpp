#include "harness/quality/entries.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "datasets/input_error.hpp"

namespace nms::harness {
namespace {

using datasets::refuse;
using Json = nlohmann::json;

template <class Enum, class Names>
std::optional<Enum> named(const std::string& name, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

class Events final : public Json::json_sax_t {
 public:
  explicit Events(const std::function<void(const CocoEntry&)>& take) : take_(take) {}

  void require_all_lists() const {
    for (const auto list : {CocoEntry::kAnnotations, CocoEntry::kImages, CocoEntry::kCategories}) {
      if (found_.at(list)) continue;
      refuse("it has no list \"{}\"; is this a COCO annotations file?", CocoEntry::kLists.at(list));
    }
  }

  bool null() override { return depth_ == kInEntry || add({}); }  // As if the field were absent.
  bool boolean(bool value) override { return add({.number = value ? 1 : 0}); }
  bool number_integer(std::int64_t value) override { return integer(value); }
  bool number_unsigned(std::uint64_t value) override { return integer(value); }
  bool number_float(double value, const std::string& /*text*/) override {
    const bool is_whole = value == std::trunc(value) && std::abs(value) < 0x1p53;
    return is_whole ? integer(static_cast<std::int64_t>(value)) : add({.number = value});
  }
  bool string(std::string& value) override { return add({.text = std::move(value)}); }
  bool binary(Json::binary_t& /*value*/) override { return false; }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == kInFile && list_) {
      if (std::exchange(found_.at(*list_), true))
        refuse("it has \"{}\" twice", CocoEntry::kLists.at(*list_));
      entry_ = {*list_};
      is_in_list_ = true;
    } else if (depth_ != kInEntry || key_ != CocoEntry::kBox) {
      add({});
    }
    ++depth_;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ != kInList) add({});
    ++depth_;
    return true;
  }

  bool end_array() override {
    if (--depth_ == kInFile) is_in_list_ = false;
    return true;
  }

  bool end_object() override {
    if (--depth_ != kInList || !is_in_list_) return true;
    take_(entry_);
    for (auto& values : entry_.fields) values.clear();
    ++entry_.index;
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ == kInFile) list_ = named<CocoEntry::List>(name, CocoEntry::kLists);
    if (depth_ == kInEntry) key_ = named<CocoEntry::Key>(name, CocoEntry::kKeys);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    refuse("not valid JSON: {:.200}", message.substr(message.find(' ') + 1));
  }

 private:
  enum Depth { kInFile = 1, kInList, kInEntry };

  template <class Integer>
  bool integer(Integer value) {
    return add({static_cast<double>(value), std::to_string(value)});
  }

  bool add(CocoEntry::Value value) {
    constexpr std::size_t kMaxValues = 5;  // Enough to see that a box has too many.
    if (!is_in_list_) return true;
    if (depth_ == kInList)
      refuse("{}[{}] is not an object", CocoEntry::kLists.at(entry_.list), entry_.index);
    if (key_ && entry_.fields.at(*key_).size() < kMaxValues)
      entry_.fields.at(*key_).push_back(std::move(value));
    return true;
  }

  const std::function<void(const CocoEntry&)>& take_;
  std::int64_t depth_ = 0;
  std::optional<CocoEntry::List> list_;
  std::optional<CocoEntry::Key> key_;
  bool is_in_list_ = false;
  std::array<bool, CocoEntry::kLists.size()> found_{};
  CocoEntry entry_;
};

}  // namespace

const CocoEntry::Value& CocoEntry::id(Key key) const {
  const std::vector<Value>& values = fields.at(key);
  if (values.size() != 1 || values[0].text.empty()) refuse(key, "a whole number or text");
  return values[0];
}

double CocoEntry::number(Key key) const {
  const std::vector<Value>& values = fields.at(key);
  if (values.size() != 1 || !values[0].number) refuse(key, "a number");
  return *values[0].number;
}

std::array<double, 4> CocoEntry::box() const {
  const std::vector<Value>& values = fields[kBox];
  const auto is_number = [](const Value& value) { return value.number.has_value(); };
  if (values.size() != 4 || !std::all_of(values.begin(), values.end(), is_number))
    refuse(kBox, "a list of four numbers");
  return {*values[0].number, *values[1].number, *values[2].number, *values[3].number};
}

void CocoEntry::refuse(Key key, std::string_view expected) const {
  datasets::refuse("{}[{}].{} must be {}", kLists.at(list), index, kKeys.at(key), expected);
}

void for_each_entry(std::string_view text, const std::function<void(const CocoEntry&)>& take) {
  Events events(take);
  Json::sax_parse(text.data(), text.data() + text.size(), &events);
  events.require_all_lists();
}

}  // namespace nms::harness
