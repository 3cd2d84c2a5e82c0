// Fields that this version does not know are passed over, so that a schema can gain some.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "reports/json.hpp"
#include "reports/json_field.hpp"

namespace nms::reports {
namespace {

constexpr std::uintmax_t kLargestFileGiB = 1;

double microseconds(const Field& field) { return field.number(0, 1e12); }

double gb_per_s(const Field& field) { return field.number(0, 1e12); }

std::vector<std::string> words(const Field& field) { return field.list(&Field::text); }

std::string sha256(const Field& field) {
  std::string hash = field.text();
  field.require(
      hash.size() == 64 && hash.find_first_not_of("0123456789abcdef") == std::string::npos,
      "64 hexadecimal digits in lower case");
  return hash;
}

// An option is part of what results are matched by, so one of an unknown type is not passed over.
Options::mapped_type option(const Field& field) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const nlohmann::json& value = field.value();
  if (value == "inf" || value == "-inf") return value == "inf" ? kInfinity : -kInfinity;
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  field.require(value.is_number(), "a number, true or false");
  return value.get<double>();
}

Options options(const Field& field) { return field.map<Options>(option); }

std::vector<double> samples_of_a_process(const Field& field) {
  std::vector<double> samples = field.list(microseconds);
  field.require(!samples.empty(), "a list of at least one time");
  return samples;
}

Timing timing(const Field& field) {
  const Field samples = field["samples"];
  auto processes = samples.list(samples_of_a_process);
  samples.require(!processes.empty() && processes.size() <= kMaxProcesses,
                  fmt::format("a list for each of 1 to {} processes", kMaxProcesses));
  Timing read = summarise(std::move(processes));
  read.median = microseconds(field["median"]);
  read.q1 = field.maybe("q1", microseconds).value_or(read.q1);
  read.q3 = field.maybe("q3", microseconds).value_or(read.q3);
  return read;
}

Status status(const Field& field) {
  for (const Status known : {Status::ok, Status::wrong, Status::skipped, Status::failed}) {
    if (field.value() == name_of(known)) return known;
  }
  field.require(false, "ok, wrong, skipped or failed");
  return Status::failed;
}

Difference difference(const Field& field) {
  return {field["added"].count(), field["lost"].count(), field.or_empty("detail", &Field::text)};
}

Quality quality(const Field& field) {
  return {field["ap"].number(0, 1), field["ap50"].number(0, 1), field["ap75"].number(0, 1),
          field["recall"].number(0, 1), sha256(field["truth_sha256"])};
}

WayTried way_tried(const Field& field) {
  return {field["way"].text(), field.maybe("median_us", microseconds),
          field.maybe("differs", difference), field.or_empty("reason", &Field::text)};
}

Peer peer(const Field& result) {
  const auto versions = [](const Field& field) {
    return field.map<decltype(Peer::versions)>(&Field::text);
  };
  return {result.maybe("differs", difference), result.or_empty("way", &Field::text),
          result.or_empty("ways_tried", [](const Field& field) { return field.list(way_tried); }),
          result.or_empty("versions", versions)};
}

Task task(const Field& result) {
  Task read{.problem = result["problem"].text(),
            .dataset = result["dataset"].text(),
            .input_sha256 = sha256(result["input_sha256"]),
            .rule = result["rule"].text(),
            .precision = result["precision"].text(),
            .options = result.or_empty("options", options),
            .layout = result.or_empty("layout", &Field::text)};
  if (read.problem == "boxes" || result.find("iou")) read.iou = result["iou"].number(0, 1);
  if (read.problem == "boxes" || result.find("boxes")) read.boxes = result["boxes"].count();
  if (result.find("width"))
    read.grid = {result["width"].count<int>(), result["height"].count<int>()};
  return read;
}

Measurement measurement(const Field& result) {
  return {{result["kept"].count(), sha256(result["answer_sha256"]),
           result.or_empty("checked_by", &Field::text), result.maybe("against_greedy", difference),
           result.maybe("quality", quality)},
          result.or_empty("workspace_bytes", &Field::count<std::uint64_t>),
          timing(result["wall_us"]),
          result.maybe("event_us", timing)};
}

Result result(const Field& field) {
  Result read{.task = task(field),
              .algorithm = field["algorithm"].text(),
              .device = field.or_empty("device", &Field::text),
              .status = status(field["status"]),
              .peer = peer(field)};
  if (read.status == Status::ok) {
    read.measurement = measurement(field);
  } else {
    read.reason = field["reason"].text();
  }
  return read;
}

Gpu gpu(const Field& field) {
  return {field["name"].text(), field.or_empty("compute_capability", &Field::text),
          field.or_empty("multiprocessors", &Field::count<int>),
          field.or_empty("memory_bytes", &Field::count<std::uint64_t>)};
}

Machine machine(const Field& field) {
  return {.cpu = field["cpu"].text(),
          .cpu_threads = field.or_empty("cpu_threads", &Field::count<int>),
          .os = field.or_empty("os", &Field::text),
          .compiler = field.or_empty("compiler", &Field::text),
          .build_type = field.or_empty("build_type", &Field::text),
          .commit = field.maybe("commit", &Field::text),
          .cuda = field.maybe("cuda", &Field::text),
          .driver = field.maybe("driver", &Field::text),
          .gpu = field.maybe("gpu", gpu),
          .empty_launch_us = field.maybe("empty_launch_us", microseconds),
          .copy_gb_per_s = field.maybe("copy_gb_per_s", gb_per_s)};
}

Shard shard(const Field& field) {
  Shard read{field["number"].count<int>(), field["count"].count<int>(),
             sha256(field["sweep_sha256"])};
  field["number"].require(read.number >= 1 && read.number <= read.count, "from 1 to the count");
  return read;
}

Report report(const Field& field) {
  if (!field.value().is_object() || !field.find("schema_version")) {
    throw std::invalid_argument("not a report of nms-bench: it has no schema_version");
  }
  const std::int64_t version = field["schema_version"].count();
  field["schema_version"].require(version >= 1, "1 or more");
  if (version > kSchemaVersion) {
    throw std::invalid_argument(fmt::format(
        "schema_version {} is newer than this nms-bench, which reads up to {}; upgrade it", version,
        kSchemaVersion));
  }
  return {.version = field.or_empty("version", &Field::text),
          .started = field.or_empty("started", &Field::text),
          .command = field.or_empty("command", words),
          .options = field.or_empty("options", options),
          .machine = machine(field["machine"]),
          .results = field["results"].list(result),
          .partial = field.or_empty("partial", &Field::flag),
          .shard = field.maybe("shard", shard),
          .joined_commands =
              field.or_empty("joined_commands", [](const Field& all) { return all.list(words); })};
}

template <class Source>
Report parse(Source& source) {
  try {
    const auto json = nlohmann::json::parse(source);
    return report(Field(json));
  } catch (const nlohmann::json::exception& error) {
    // The library's message starts with its own error code, and may end with much of the file.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    throw std::invalid_argument(
        fmt::format("not valid JSON: {:.200}", cause.substr(0, cause.find("; last read"))));
  }
}

}  // namespace

Report from_json_text(std::string_view text) { return parse(text); }

Report read_report(const std::filesystem::path& path) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::invalid_argument(fmt::format("cannot open it: {}", std::strerror(errno)));
    if (is_directory(path)) throw std::invalid_argument("this is a folder, not a file");
    if (is_regular_file(path) && file_size(path) > kLargestFileGiB << 30) {
      throw std::invalid_argument(fmt::format("larger than the limit of {} GiB", kLargestFileGiB));
    }
    return parse(file);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace nms::reports
