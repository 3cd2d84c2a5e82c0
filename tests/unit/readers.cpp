#include <fmt/format.h>

#include <functional>

#include "datasets/columns/boxes.hpp"
#include "datasets/formats/file.hpp"
#include "datasets/formats/npz_writer.hpp"
#include "datasets/formats/row_list.hpp"
#include "datasets/formats/side_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/inputs.hpp"

namespace nms::test {
namespace {

using datasets::Loaded;
using datasets::ReadOptions;
using Words = std::vector<std::string>;

constexpr const char* kTable =
    "Run 7\nx1;y1;x2;y2;score;class;image\n0;0;10,5;10;0,5;cat;b.jpg\n1;0;9;9;1;\"a dog\";a.jpg\n";
constexpr const char* kFrame =
    "   xmin ymin xmax ymax conf class name\n0 0 0 9.5 9 0.5 2 traffic light\n1 1 0 9 9 1 0 cat\n";
constexpr const char* kCode =
    "boxes = tensor([[0., 0., 9., 9.],\n  [1., 0., 9., 9.]], device='cpu')\nscores = [0.5, 1]\n";
constexpr const char* kCoco =
    R"([{"image_id":"b","category_id":3,"bbox":[0,0,9.5,9],"score":0.5,"mask":{"a":[1]}},)"
    R"({"image_id":"a","category_id":1,"bbox":[1,0,8,9],"score":1}])";

std::string npy(const char* type, const char* order, const char* shape, std::size_t bytes) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, order, shape);
  return fmt::format("{}\1{}{}{}{}", datasets::kNpyMagic, '\0', static_cast<char>(header.size()),
                     '\0', header + std::string(bytes, '\0'));
}

std::string mutated(std::string bytes, Random& random) {
  static const Words pieces = {",",   ";",   "\t", " ", "\n",   "\r",    "\"",  "'",    "|",
                               "[",   "]",   "(",  ")", "{",    "}",     "=",   "#",    ":",
                               "...", "nan", "-",  "0", "[[]]", "1e999", "x1 ", "name", "99999999"};
  const auto place = [&] { return random.below(static_cast<int>(bytes.size()) + 1); };
  for (int edits = 1 + random.below(4); edits > 0; --edits) {
    const int kind = random.below(8);
    const int at = place();
    if (kind < 4) bytes.replace(at, kind % 2, pieces[random.below(std::ssize(pieces))]);
    if (kind == 4) bytes.replace(at, 1, 1, static_cast<char>(random.below(256)));
    if (kind == 5) bytes.erase(at, random.below(12));
    if (kind == 6) bytes.insert(at, bytes.substr(place(), 30));
    if (kind == 7 && random.below(4) == 0) bytes.resize(at);
  }
  return bytes;
}

bool has_columns_of_one_length(const datasets::BoxSet<float>& set) {
  const auto fits = [&](const auto& column) {
    return column.empty() || column.size() == set.boxes.size();
  };
  return fits(set.scores) && fits(set.classes) && fits(set.images);
}

// Any other exception fails the test.
void fuzz(const std::string& sample, const std::function<Loaded(std::string_view)>& read) {
  constexpr int kRounds = 2000;
  REQUIRE(read(sample).set.size() > 0);
  Random random(sample.size());
  int refusals = 0;
  for (int round = 0; round < kRounds; ++round) {
    const std::string bytes = mutated(sample, random);
    INFO(bytes);
    try {
      if (!has_columns_of_one_length(read(bytes).set)) FAIL("the columns differ in length");
    } catch (const std::invalid_argument&) {
      ++refusals;
    }
  }
  CHECK(refusals > 0);
  CHECK(refusals < kRounds);
}

Loaded in_float32(datasets::Table table, const ReadOptions& options) {
  return std::get<Loaded>(boxes_in(std::move(table), options, datasets::Precision::f32));
}

auto as_file(ReadOptions options = {}) {
  return [options = std::move(options)](std::string_view bytes) {
    return in_float32(datasets::read_table(bytes, options), options);
  };
}

// Beside two boxes.
auto as_column(const char* name) {
  return [name](std::string_view bytes) {
    datasets::Table table = datasets::read_table("x,y,w,h\n0,0,1,1\n0,0,1,1\n", {});
    table.named.push_back(read_side_file(bytes, name, table));
    return in_float32(std::move(table), {});
  };
}

// A box for each entry.
Loaded as_row_list(std::string_view bytes) {
  Loaded loaded;
  loaded.set.boxes.resize(datasets::read_row_list(bytes).rows.size());
  return loaded;
}

}  // namespace

TEST_CASE("a reader keeps the names of classes and images", "[readers]") {
  CHECK(as_file()(kTable).names.classes == Words{"cat", "a dog"});
  CHECK(as_file()(kTable).names.images == Words{"b.jpg", "a.jpg"});
  CHECK(as_file()(kFrame).names.classes == Words{"cat", "1", "traffic light"});
  CHECK(as_file()(kCoco).names.classes.empty());
  CHECK(as_file()(kCoco).names.images == Words{"b", "a"});
  CHECK(as_column("class")("dog\ncat\n").names.classes == Words{"dog", "cat"});
  const std::string letters("\xE9\0\0\0b\0\0\0", 8);
  CHECK(as_column("image")(npy("<U1", "False", "2,", 0) + letters).names.images ==
        Words{"\xC3\xA9", "b"});
}

TEST_CASE("damaged text is read whole or refused", "[readers]") {
  fuzz(kTable, as_file());
  fuzz(kFrame, as_file());
  fuzz("| x | y | w | h |\n|---|---|---|---|\n| 0 | 0 | 9 | 9 |\n", as_file());
  fuzz("cx,cy,w,h\n[[1 2 3 4]\n [5 6 7 8]]", as_file());
  fuzz(kCode, as_file({.columns = "x1,y1,x2,y2"}));
  fuzz("0 .5 .5 .2 .2 .9\n1 .5 .5 .2 .3 .8\n", as_file({.columns = "yolo"}));
  fuzz("1,-1,5,5,9,9,.9,-1,-1,-1\n2,-1,5,5,9,9,.8,-1,-1,-1\n", as_file({.columns = "mot"}));
  fuzz(kCoco, as_file());
  fuzz(R"({"a.jpg":[{"score":1,"box":{"x1":0,"y1":0,"x2":9,"y2":9}}]})", as_file());
  fuzz(R"([{"boxes":[[0,0,9,9]],"labels":[1]},{"boxes":[],"labels":[]}])", as_file());
  fuzz(R"({"x":{"0":1},"y":{"0":1},"w":{"0":1},"h":{"0":1}})", as_file());
  fuzz(R"({"columns":["x","y","w","h"],"index":[0],"data":[[0,0,9,9]]})", as_file());
  fuzz("{\"x\":0,\"y\":0,\"w\":9,\"h\":9}\n{\"x\":1,\"y\":0,\"w\":9,\"h\":9}\n", as_file());
  fuzz("cam,x,y,w,h,n\n1,0,0,9,9,1\n2,0,0,9,9,2\n", as_file({.columns = "cam=image"}));
  fuzz("tensor([0.5, 0.25])", as_column("score"));
  fuzz("class\ncat\ndog\n", as_column("class"));
  fuzz("Run 7\nkeep\n2\n1\n", as_row_list);
  fuzz("tensor([[2],\n [1]], device='cpu')", as_row_list);
}

TEST_CASE("a damaged array is read whole or refused", "[readers]") {
  fuzz(npy("<f2", "True", "3, 6", 36), as_file());
  fuzz(npy(">i2", "False", "2, 2, 5", 40), as_file({.columns = "x,y,w,h,..."}));
  fuzz(npy("|u1", "True", "2, 6, 3", 36), as_file({.head = Layout::yolov8, .multi_label = true}));
  fuzz(npy("|S3", "False", "2,", 0) + "catdog", as_column("image"));
  fuzz(npy("<i8", "False", "3, 1", 24), as_row_list);
  fuzz(datasets::to_npz(as_file()(kTable).set), as_file());
}

}  // namespace nms::test
