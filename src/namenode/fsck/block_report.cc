#include "common/text.h"
#include "namenode/blocks/replica.h"
#include "namenode/fsck/block_health.h"
#include "namenode/fsck/reports.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/snapshots/lineage.h"
#include "namenode/store/keys.h"

namespace weft::namenode::fsck {
namespace {

/// Takes `blk_ID`, with or without the stamp and `.meta` that follow it in logs and on disks.
std::optional<BlockId> ParseBlockName(std::string_view name) {
  constexpr std::string_view kPrefix = "blk_";
  const std::size_t start = name.find(kPrefix);
  if (start == std::string_view::npos) return std::nullopt;
  name.remove_prefix(start + kPrefix.size());
  const auto id = ParseInteger<std::int64_t>(name.substr(0, name.find_first_of("_.")));
  return id ? std::optional(BlockId(*id)) : std::nullopt;
}

std::string StatusOf(const BlockCopy& copy, const Options& options) {
  if (copy.state == CopyState::kCorrupt)
    return fmt::format("CORRUPT\t ReasonCode: {}", copy.reason);
  if (const auto admin = AdminStateName(copy, options.maintenance)) return std::string(*admin);
  if (copy.stale_node) return "STALE";
  return copy.state == CopyState::kExcess ? "EXCESS" : "HEALTHY";
}

void PrintCopies(const BlockRow& row, const BlockHealth& health, const Options& options,
                 Output& out) {
  const auto print = [&](std::string_view kind, auto count) {
    out.Print("No. of {} Replica: {}\n", kind, count);
  };
  print("Expected", health.expected);
  print("live", health.Count(CopyState::kLive));
  print("excess", health.Count(CopyState::kExcess));
  print("stale", std::ranges::count(health.copies, true, &BlockCopy::stale_disk));
  print("decommissioned", health.Count(CopyState::kDecommissioned));
  print("decommissioning", health.Count(CopyState::kDecommissioning));
  if (options.maintenance) {
    print("entering maintenance", health.Count(CopyState::kEnteringMaintenance));
    print("in maintenance", health.Count(CopyState::kInMaintenance));
  }
  print("corrupted", health.Count(CopyState::kCorrupt));
  if (row.layout.policy) print("redundant", health.Count(CopyState::kRedundant));
  for (const BlockCopy& copy : health.copies) {
    out.Print("Block replica on datanode/rack: {} is {}\n",
              Printable(copy.node.id().host_name() + copy.node.location()),
              StatusOf(copy, options));
  }
}

/// Says whether there is such a block.
Result<bool> PrintBlock(View& view, std::string_view name, const Options& options, Output& out,
                        JsonReport* json) {
  const std::optional<BlockId> given = ParseBlockName(name);
  if (!given) {
    out.Print("Incorrect blockId format: {}\n", name);
    return false;
  }
  const BlockId id = RowIdOf(*given);
  ASSIGN_OR_RETURN(const auto stored, view.rows().Find<proto::StoredBlock>(BlockKey(id)));
  // A deleted file's blocks keep their rows until they are reclaimed.
  std::optional<Path> file;
  if (stored) {
    ASSIGN_OR_RETURN(file, LastKnownPath(view.rows(), InodeId(stored->file_id())));
  }
  if (!file) {
    out.Print("\nBlock {} does not exist\n", name);
    return false;
  }
  ASSIGN_OR_RETURN(const BlockRow row, RowToUphold(view.rows(), id, *stored));
  ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view.blocks(), row));
  out.Print("\nBlock Id: {}\nBlock belongs to: {}\n", name, Printable(file->Text()));
  PrintCopies(row, health, options, out);
  if (json != nullptr) json->AddBlock(*file, {row, health});
  return true;
}

}  // namespace

Result<void> ReportBlocks(const Errand& errand, const Options& options, Output& out,
                          JsonReport* json) {
  if (options.block_names->empty()) return Fail(Code::kInvalidArgument, "-blockId needs a block");
  int unknown = 0;
  for (const std::string& name : *options.block_names) {
    RETURN_IF_ERROR(errand.Read([&](View& view) -> Result<void> {
      RETURN_IF_ERROR(RequireSuperuser(view));
      ASSIGN_OR_RETURN(const bool exists, PrintBlock(view, Printable(name), options, out, json));
      if (exists || json == nullptr) return {};
      json->AddUnknownBlock(name);
      ++unknown;
      return {};
    }));
  }
  if (unknown > 0) return Fail(Code::kNotFound, "{} of the blocks do not exist", unknown);
  return {};
}

}  // namespace weft::namenode::fsck
