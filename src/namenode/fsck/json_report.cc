#include "namenode/fsck/json_report.h"

#include <array>
#include <boost/json/value.hpp>

#include "daemon/json_text.h"
#include "wire/convert.h"

namespace weft::namenode::fsck {
namespace {

namespace json = boost::json;

json::object CopyAsJson(const BlockRow& row, const BlockCopy& copy) {
  static constexpr std::array kStates = {
      "live",           "decommissioning", "decommissioned", "entering_maintenance",
      "in_maintenance", "excess",          "redundant",      "corrupt"};
  static_assert(kStates.size() == static_cast<std::size_t>(CopyState::kCorrupt) + 1);
  json::object fields = {{"address", wire::TransferAddress(copy.node.id()).ToString()},
                         {"rack", copy.node.location()},
                         {"disk", copy.disk_id},
                         {"storage_type", hadoop::StorageType_Name(copy.disk_type)},
                         {"state", kStates.at(static_cast<std::size_t>(copy.state))},
                         {"stale", copy.stale_node || copy.stale_disk}};
  if (row.layout.policy && row.state == BlockState::kComplete) fields["index"] = copy.index;
  return fields;
}

std::string_view StateOf(const CheckedBlock& block) {
  const BlockHealth& health = block.health;
  if (block.row.state != BlockState::kComplete) return "under_construction";
  if (health.lost()) return health.corrupt() ? "corrupt" : "missing";
  if (health.pieces < health.expected) return "under_replicated";
  return health.racks_lacking > 0 ? "badly_placed" : "healthy";
}

json::object BlockAsJson(const CheckedBlock& block) {
  json::array copies;
  for (const BlockCopy& copy : block.health.copies) copies.push_back(CopyAsJson(block.row, copy));
  return {{"block", BlockNameOf(block.row.id)},
          {"stamp", block.row.stamp.value()},
          {"bytes", block.row.length},
          {"state", StateOf(block)},
          {"expected_replicas", block.health.expected},
          {"racks_lacking", block.health.racks_lacking},
          {"replicas", std::move(copies)}};
}

json::object TotalsAsJson(const Totals& totals) {
  return {{"files", totals.files},
          {"blocks", totals.checked.blocks},
          {"bytes", totals.checked.bytes},
          {"open_files", totals.open_files},
          {"open_blocks", totals.open.blocks},
          {"open_bytes", totals.open.bytes},
          {"corrupt_files", totals.corrupt_files},
          {"missing_blocks", totals.missing.blocks},
          {"missing_bytes", totals.missing.bytes},
          {"corrupt_blocks", totals.corrupt.blocks},
          {"corrupt_bytes", totals.corrupt.bytes},
          {"below_minimum_blocks", totals.below_minimum},
          {"under_replicated_blocks", totals.under_replicated},
          {"over_replicated_blocks", totals.over_replicated},
          {"badly_placed_blocks", totals.badly_placed},
          {"queued_blocks", totals.queued},
          {"replicas", totals.replicas},
          {"expected_replicas", totals.expected_replicas},
          {"missing_replicas", totals.missing_replicas},
          {"decommissioning_replicas", totals.decommissioning},
          {"decommissioned_replicas", totals.decommissioned},
          {"entering_maintenance_replicas", totals.entering_maintenance},
          {"in_maintenance_replicas", totals.in_maintenance}};
}

}  // namespace

JsonReport::JsonReport(const Options& options, Output& out) : out_(out) {
  out_.Append(options.block_names || options.list_corrupt ? R"({"blocks":[)" : R"({"files":[)");
}

void JsonReport::AddDirectory(const Path& path) {
  AddItem(JsonText({{"path", path.Text()}, {"type", "directory"}}));
}

void JsonReport::AddFile(const Path& path, const CheckedFile& file,
                         const std::optional<Result<void>>& disposed) {
  has_losses_ |= file.lost;
  json::object fields = {{"path", path.Text()},
                         {"type", "file"},
                         {"bytes", path.last().length()},
                         {"open", path.last().is_open()},
                         {"corrupt", file.lost}};
  if (file.layout.policy) {
    fields["ec_policy"] = file.layout.policy->name;
  } else {
    fields["replication"] = file.layout.replication;
  }
  json::array& blocks = fields["blocks"].emplace_array();
  for (const CheckedBlock& block : file.blocks) blocks.push_back(BlockAsJson(block));
  if (disposed && !*disposed) fields["left_in_place"] = disposed->error().message();
  AddItem(JsonText(std::move(fields)));
}

void JsonReport::AddBlock(const Path& file, const CheckedBlock& block) {
  has_losses_ |= block.row.state == BlockState::kComplete && block.health.lost();
  json::object fields = BlockAsJson(block);
  fields["path"] = file.Text();
  AddItem(JsonText(std::move(fields)));
}

void JsonReport::AddUnknownBlock(std::string_view name) {
  AddItem(JsonText({{"block", name}, {"state", "unknown"}}));
}

void JsonReport::AddTotals(const TopologyCounts& topology, std::uint64_t directories,
                           const Totals& replicated, const Totals& striped) {
  AddMember("datanodes", std::to_string(topology.data_nodes));
  AddMember("racks", std::to_string(topology.racks));
  AddMember("directories", std::to_string(directories));
  AddMember("replicated", JsonText(TotalsAsJson(replicated)));
  AddMember("erasure_coded", JsonText(TotalsAsJson(striped)));
}

void JsonReport::AddPolicies(const PolicySummary& summary) {
  json::array lines;
  for (const PolicySummary::Line& line : summary.Lines()) {
    json::object types;
    for (int type = hadoop::StorageType_MIN; type <= hadoop::StorageType_MAX; ++type) {
      if (line.types[type] > 0) types[hadoop::StorageType_Name(type)] = line.types[type];
    }
    lines.push_back(json::object{{"policy", line.specified->name},
                                 {"types", std::move(types)},
                                 {"blocks", line.blocks},
                                 {"satisfied", line.satisfied}});
  }
  AddMember("storage_policies", JsonText(std::move(lines)));
}

void JsonReport::AddDoubt(const View& view) {
  if (const auto doubt = has_losses_ ? DoubtAboutLosses(view) : std::nullopt) {
    AddMember("doubt", JsonText(json::string(*doubt)));
  }
}

void JsonReport::End(const Result<void>& outcome) {
  EndList();
  json::object verdict = {{"status", has_losses_ ? "CORRUPT" : "HEALTHY"}};
  if (!outcome) verdict = {{"status", "FAILED"}, {"error", outcome.error().message()}};
  // Its brace closes the whole report.
  out_.Append('\n' + JsonText(std::move(verdict)).substr(1) + '\n');
}

void JsonReport::AddItem(const std::string& item) {
  out_.Append(std::exchange(has_items_, true) ? ",\n" : "\n");
  out_.Append(item);
}

void JsonReport::AddMember(std::string_view name, const std::string& value) {
  EndList();
  out_.Append(fmt::format("\n\"{}\":{},", name, value));
}

void JsonReport::EndList() {
  if (!std::exchange(list_ended_, true)) out_.Append("],");
}

}  // namespace weft::namenode::fsck
