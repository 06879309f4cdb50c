#include "balancer/disks/plan_status.h"

#include <array>

#include "balancer/disks/json_fields.h"
#include "common/format_version.h"

namespace weft::balancer {
namespace {

constexpr std::uint64_t kPlanRecordVersion = 1;
constexpr std::array<std::string_view, 4> kPlanStateNames = {"NO_PLAN", "PLAN_UNDER_PROGRESS",
                                                             "PLAN_DONE", "PLAN_CANCELLED"};

// Hadoop's client refuses any field that it does not know.
json::object PairJson(const PairWork& pair) {
  json::object item;
  PutUnlessZero("startTime", pair.started_unix_ms, item);
  PutUnlessZero("secondsElapsed", pair.seconds, item);
  PutUnlessZero("bytesToCopy", pair.planned_bytes, item);
  PutUnlessZero("bytesCopied", pair.moved_bytes, item);
  PutUnlessZero("errorCount", pair.errors, item);
  if (!pair.trouble.empty()) item["errMsg"] = pair.trouble;
  PutUnlessZero("blocksCopied", pair.moved_replicas, item);
  PutLimits(pair.limits, item);
  return {{"sourcePath", pair.source_path},
          {"destPath", pair.destination_path},
          {"workItem", std::move(item)}};
}

std::vector<PairWork> PairsFromJson(const json::array& entries, Result<void>& outcome) {
  std::vector<PairWork> pairs;
  for (const json::value& entry : entries) {
    const JsonFields fields(&entry, "a pair of disks", outcome);
    const JsonFields item = fields.Object("workItem");
    pairs.push_back({.source_id = fields.Text("sourceId"),
                     .destination_id = fields.Text("destId"),
                     .source_path = fields.Text("sourcePath"),
                     .destination_path = fields.Text("destPath"),
                     .planned_bytes = item.Count("bytesToCopy"),
                     .limits = item.Limits(),
                     .moved_bytes = item.Count("bytesCopied"),
                     .moved_replicas = item.Count("blocksCopied"),
                     .errors = item.Count("errorCount"),
                     .trouble = item.Text("errMsg"),
                     .started_unix_ms = item.Count("startTime"),
                     .seconds = item.Count("secondsElapsed")});
  }
  return pairs;
}

/// A field on each line, for scripts that use grep.
std::string LaidOut(const json::object& object, const std::string& margin) {
  if (object.empty()) return "{ }";
  const std::string inner = margin + "  ";
  std::vector<std::string> lines;
  for (const auto& [name, value] : object) {
    lines.push_back(fmt::format(
        "{}{} : {}", inner, json::serialize(name),
        value.is_object() ? LaidOut(value.get_object(), inner) : json::serialize(value)));
  }
  return fmt::format("{{\n{}\n{}}}", fmt::join(lines, ",\n"), margin);
}

}  // namespace

std::string_view PlanStateName(PlanState state) {
  return kPlanStateNames.at(static_cast<std::size_t>(state));
}

Result<PlanState> PlanStateNumbered(std::uint64_t number) {
  if (number < kPlanStateNames.size()) return static_cast<PlanState>(number);
  return Fail(Code::kInvalidArgument, "{} is no state of a plan", number);
}

std::string PairsJson(const std::vector<PairWork>& pairs) {
  if (pairs.empty()) return "[ ]";
  std::vector<std::string> entries;
  entries.reserve(pairs.size());
  for (const PairWork& pair : pairs) entries.push_back(LaidOut(PairJson(pair), ""));
  return fmt::format("[ {} ]", fmt::join(entries, ", "));
}

Result<std::vector<PairWork>> ParsePairs(std::string_view json) {
  ASSIGN_OR_RETURN(const json::value root, ParseJson(json));
  if (!root.is_array()) return Fail(Code::kInvalidArgument, "it is not a JSON array");
  Result<void> outcome;
  std::vector<PairWork> pairs = PairsFromJson(root.get_array(), outcome);
  RETURN_IF_ERROR(outcome);
  return pairs;
}

std::string RecordJson(const PlanRecord& record) {
  const PlanStatus& status = record.status;
  json::array pairs;
  for (const PairWork& pair : status.pairs) {
    json::object entry = PairJson(pair);
    entry["sourceId"] = pair.source_id;
    entry["destId"] = pair.destination_id;
    pairs.push_back(std::move(entry));
  }
  return json::serialize(json::object{{"version", kPlanRecordVersion},
                                      {"serial", record.serial},
                                      {"result", static_cast<int>(status.state)},
                                      {"planID", status.plan_id},
                                      {"planFile", status.plan_file},
                                      {"pairs", std::move(pairs)}});
}

Result<PlanRecord> ParseRecord(std::string_view json) {
  ASSIGN_OR_RETURN(const json::value root, ParseJson(json));
  Result<void> outcome;
  const JsonFields fields(&root, "a record", outcome);
  RETURN_IF_ERROR(
      CheckVersion("the disk balancer's record", fields.Count("version"), kPlanRecordVersion));
  ASSIGN_OR_RETURN(const PlanState state, PlanStateNumbered(fields.Count("result")));
  PlanRecord record{.serial = fields.Count("serial"),
                    .status = {.state = state,
                               .plan_id = fields.Text("planID"),
                               .plan_file = fields.Text("planFile"),
                               .pairs = PairsFromJson(fields.Array("pairs"), outcome)}};
  RETURN_IF_ERROR(outcome);
  return record;
}

std::string DiskPathsJson(const std::vector<DataDisk>& disks) {
  json::object paths;
  for (const DataDisk& disk : disks) paths[disk.id] = disk.path;
  return json::serialize(paths);
}

Result<void> TakeDiskPaths(std::string_view json, std::vector<DataDisk>& disks) {
  ASSIGN_OR_RETURN(const json::value root, ParseJson(json));
  Result<void> outcome;
  const JsonFields paths(&root, "the list of disks", outcome);
  for (DataDisk& disk : disks) disk.path = paths.Text(disk.id);
  return outcome;
}

}  // namespace weft::balancer
