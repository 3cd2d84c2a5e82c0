#include "reports/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace nms::reports {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json encode(const Options& options) {
  Json json = Json::object();
  for (const auto& [name, value] : options) {
    Json& encoded = json[name];
    std::visit([&](auto held) { encoded = held; }, value);
    // JSON has no infinity, and null would lose the sign.
    if (const double* number = std::get_if<double>(&value);
        number != nullptr && std::isinf(*number)) {
      encoded = *number > 0 ? "inf" : "-inf";
    }
  }
  return json;
}

Json encode(const Timing& timing) {
  return {{"median", timing.median},  {"spread", std::round(timing.spread() * 1e4) / 1e4},
          {"min", timing.min},        {"q1", timing.q1},
          {"q3", timing.q3},          {"max", timing.max},
          {"samples", timing.samples}};
}

Json encode(const Machine& machine) {
  Json gpu;
  if (machine.gpu) {
    gpu = {{"name", machine.gpu->name},
           {"compute_capability", machine.gpu->compute_capability},
           {"multiprocessors", machine.gpu->multiprocessors},
           {"memory_bytes", machine.gpu->memory_bytes}};
  }
  Json json = {{"cpu", machine.cpu},
               {"cpu_threads", machine.cpu_threads},
               {"os", machine.os},
               {"gpu", gpu},
               {"driver", or_null(machine.driver)},
               {"cuda", or_null(machine.cuda)},
               {"compiler", machine.compiler},
               {"build_type", machine.build_type},
               {"commit", or_null(machine.commit)},
               {"empty_launch_us", or_null(machine.empty_launch_us)}};
  if (machine.copy_gb_per_s) json["copy_gb_per_s"] = *machine.copy_gb_per_s;
  return json;
}

Json encode(const Difference& differs) {
  Json json = {{"added", differs.added}, {"lost", differs.lost}};
  if (!differs.detail.empty()) json["detail"] = differs.detail;
  return json;
}

Json encode(const Quality& quality) {
  return {{"ap", quality.ap},
          {"ap50", quality.ap50},
          {"ap75", quality.ap75},
          {"recall", quality.recall},
          {"truth_sha256", quality.truth_sha256}};
}

void add_fields(Json& json, const Answer& answer) {
  if (!answer.checked_by.empty()) json["checked_by"] = answer.checked_by;
  json["kept"] = answer.kept;
  json["answer_sha256"] = answer.sha256;
  if (answer.against_greedy) json["against_greedy"] = encode(*answer.against_greedy);
  if (answer.quality) json["quality"] = encode(*answer.quality);
}

void add_fields(Json& json, const Peer& peer) {
  if (peer.differs) json["differs"] = encode(*peer.differs);
  if (!peer.way.empty()) json["way"] = peer.way;
  for (const WayTried& tried : peer.ways_tried) {
    Json& entry = json["ways_tried"].emplace_back(Json{{"way", tried.way}});
    if (tried.median_us) entry["median_us"] = *tried.median_us;
    if (tried.differs) entry["differs"] = encode(*tried.differs);
    if (!tried.reason.empty()) entry["reason"] = tried.reason;
  }
  if (!peer.versions.empty()) json["versions"] = peer.versions;
}

Json encode(const Result& result) {
  const Task& task = result.task;
  Json json = {{"problem", task.problem},           {"algorithm", result.algorithm},
               {"device", result.device},           {"dataset", task.dataset},
               {"input_sha256", task.input_sha256}, {"rule", task.rule},
               {"precision", task.precision}};
  if (result.device.empty()) json.erase("device");
  if (task.iou) json["iou"] = *task.iou;
  if (task.boxes) json["boxes"] = *task.boxes;
  if (task.grid) json.update({{"width", task.grid->width}, {"height", task.grid->height}});
  if (!task.layout.empty()) json["layout"] = task.layout;
  json["options"] = encode(task.options);
  json["status"] = name_of(result.status);
  if (const std::optional<Measurement>& measured = result.measurement) {
    add_fields(json, measured->answer);
    if (measured->has_workspace()) json["workspace_bytes"] = measured->workspace_bytes;
    json["wall_us"] = encode(measured->wall_us);
    if (measured->event_us) json["event_us"] = encode(*measured->event_us);
  } else {
    json["reason"] = result.reason;
  }
  add_fields(json, result.peer);
  return json;
}

}  // namespace

std::string to_json_text(const Report& report) {
  Json json = {{"schema_version", kSchemaVersion},  {"version", report.version},
               {"started", report.started},         {"command", report.command},
               {"options", encode(report.options)}, {"machine", encode(report.machine)}};
  if (report.partial) json["partial"] = true;
  if (const std::optional<Shard>& shard = report.shard) {
    json["shard"] = {
        {"number", shard->number}, {"count", shard->count}, {"sweep_sha256", shard->sweep_sha256}};
  }
  if (!report.joined_commands.empty()) json["joined_commands"] = report.joined_commands;
  json["results"] = Json::array();
  for (const Result& result : report.results) json["results"].push_back(encode(result));
  // A file name need not be UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace nms::reports
