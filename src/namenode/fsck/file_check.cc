#include "namenode/fsck/file_check.h"

#include "common/text.h"
#include "namenode/namespace/file_blocks.h"
#include "wire/convert.h"

// The text is Hadoop's to the last line break, since scripts parse it.
namespace weft::namenode::fsck {
namespace {

constexpr std::uint64_t kFilesForEachDot = 100;

std::string_view DetailOf(const BlockCopy& copy, const Options& options) {
  if (copy.state == CopyState::kCorrupt) return "CORRUPT";
  if (const auto admin = AdminStateName(copy, options.maintenance)) return *admin;
  if (copy.state == CopyState::kExcess) return "EXCESS";
  if (copy.stale_node) return "STALE_NODE";
  return copy.stale_disk ? "STALE_BLOCK_CONTENT" : "LIVE";
}

std::string PlaceOf(const BlockCopy& copy, const Options& options) {
  const std::string address = wire::TransferAddress(copy.node.id()).ToString();
  std::string text = options.racks
                         ? fmt::format("{}/{}", copy.node.location(), address)
                         : fmt::format("DatanodeInfoWithStorage[{},{},{}]", address, copy.disk_id,
                                       hadoop::StorageType_Name(copy.disk_type));
  if (options.upgrade_domains) {
    const std::string& domain = copy.node.upgrade_domain();
    text += fmt::format("(ud={})", domain.empty() ? "undefined" : domain);
  }
  if (options.replica_details) text += fmt::format("({})", DetailOf(copy, options));
  return Printable(text);
}

std::string PlacesOf(const BlockRow& row, const BlockHealth& health, const Options& options) {
  if (!options.locations && !options.racks && !options.replica_details &&
      !options.upgrade_domains) {
    return "";
  }
  const bool names_pieces = row.layout.policy && row.state == BlockState::kComplete;
  std::vector<std::string> places;
  places.reserve(health.copies.size());
  for (const BlockCopy& copy : health.copies) {
    const BlockId piece(row.id.value() + copy.index);
    places.push_back((names_pieces ? BlockNameOf(piece) + ':' : "") + PlaceOf(copy, options));
  }
  return fmt::format("  [{}]", fmt::join(places, ", "));
}

/// As Hadoop counts them: without a block that has no length yet, unless it is the first.
std::uint64_t CountBlocks(const proto::Inode::File& file) {
  const bool just_begun = file.has_open_block_bytes() && file.open_block_bytes() == 0;
  return file.blocks() - (just_begun && file.blocks() > 1 ? 1 : 0);
}

class FileCheck {
 public:
  FileCheck(const View& view, const Path& path, const Options& options, Totals& totals, Output& out)
      : view_(view),
        path_(path),
        file_(path.last()),
        options_(options),
        totals_(totals),
        out_(out) {}

  Result<CheckedFile> Run() {
    CheckedFile checked;
    const BlockTally size{.blocks = CountBlocks(file_.row.file()), .bytes = file_.length()};
    if (file_.is_open() && !options_.open_for_write) {
      ++totals_.open_files;
      totals_.open.Add(size);
      return checked;
    }
    ++totals_.files;
    totals_.checked.Add(size);
    RETURN_IF_ERROR(PrintHeading(size));
    for (std::uint64_t index = 0; index < file_.row.file().blocks(); ++index) {
      ASSIGN_OR_RETURN(const PlacedBlock block, UpheldBlockAt(view_.rows(), file_, index));
      ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view_.blocks(), block.row));
      const bool complete = block.row.state == BlockState::kComplete;
      if (complete) {
        Count(block.row, health);
        ReportFaults(block.row, health);
      }
      const bool asked = options_.files && options_.blocks;
      if (asked && !options_.json) List(index, block.row, health);
      if (options_.json && (asked || (complete && health.faulty()))) {
        checked.blocks.push_back({block.row, health});
      }
    }
    totals_.missing.Add(missing_);
    totals_.corrupt.Add(corrupt_);
    const bool lost = missing_.blocks + corrupt_.blocks > 0;
    if (lost) ++totals_.corrupt_files;
    PrintLoss("MISSING", missing_);
    PrintLoss("CORRUPT", corrupt_);
    if (options_.files && !lost && !under_replicated_ && !badly_placed_) out_.Print(" OK\n");
    if (options_.files && options_.blocks) out_.Print("{}\n", list_);
    checked.lost = lost;
    checked.listed =
        options_.json && (options_.files || file_.is_open() || !checked.blocks.empty());
    if (checked.listed) {
      ASSIGN_OR_RETURN(checked.layout, LayoutOf(view_.rows(), file_.row.file()));
    }
    return checked;
  }

 private:
  std::string Name() const { return Printable(path_.Text()); }

  std::string FullName(const BlockRow& row) const {
    return fmt::format("{}:{}_{}", view_.pool_id(), BlockNameOf(row.id), row.stamp.value());
  }

  Result<void> PrintHeading(const BlockTally& size) {
    if (!options_.files && !file_.is_open()) {
      if (totals_.files % kFilesForEachDot == 0) out_.Print(".");
      return {};
    }
    ASSIGN_OR_RETURN(const BlockLayout layout, LayoutOf(view_.rows(), file_.row.file()));
    out_.Print("{} {} bytes, {}, {} block(s){}: ", Name(), size.bytes,
               layout.policy ? "erasure-coded: policy=" + layout.policy->name
                             : fmt::format("replicated: replication={}", layout.replication),
               size.blocks, file_.is_open() ? ", OPENFORWRITE" : "");
    return {};
  }

  void Count(const BlockRow& row, const BlockHealth& health) {
    totals_.replicas += std::ranges::count_if(
        health.copies, [](const BlockCopy& copy) { return copy.state < CopyState::kExcess; });
    totals_.expected_replicas += health.expected;
    totals_.decommissioned += health.Count(CopyState::kDecommissioned);
    totals_.decommissioning += health.Count(CopyState::kDecommissioning);
    totals_.entering_maintenance += health.Count(CopyState::kEnteringMaintenance);
    totals_.in_maintenance += health.Count(CopyState::kInMaintenance);
    const int minimum =
        row.layout.policy ? health.needed : static_cast<int>(view_.settings().min_replication);
    ++(health.pieces < minimum ? totals_.below_minimum : totals_.at_minimum);
    if (health.Count(CopyState::kLive) + health.Count(CopyState::kExcess) > health.expected) {
      ++totals_.over_replicated;
    }
    if (health.lost()) (health.corrupt() ? corrupt_ : missing_).Add({1, row.length});
  }

  void ReportFaults(const BlockRow& row, const BlockHealth& health) {
    if (health.corrupt()) {
      out_.Print("\n{}: CORRUPT blockpool {} block {}\n", Name(), view_.pool_id(),
                 BlockNameOf(row.id));
    }
    if (!health.lost() && health.pieces < health.expected) ReportShortage(row, health);
    if (health.racks_lacking > 0) ReportPlacement(row, health);
  }

  void ReportShortage(const BlockRow& row, const BlockHealth& health) {
    under_replicated_ = true;
    ++totals_.under_replicated;
    totals_.missing_replicas += health.expected - health.pieces;
    if (!options_.files) out_.Print("\n{}: ", Name());
    out_.Print(
        " Under replicated {}. Target Replicas is {} but found {} live replica(s), {} "
        "decommissioned replica(s), {} decommissioning replica(s)",
        FullName(row), health.expected, health.Count(CopyState::kLive),
        health.Count(CopyState::kDecommissioned), health.Count(CopyState::kDecommissioning));
    if (options_.maintenance) {
      out_.Print("{}, entering maintenance replica(s) and {} in maintenance replica(s)",
                 health.Count(CopyState::kEnteringMaintenance),
                 health.Count(CopyState::kInMaintenance));
    }
    out_.Print(".\n");
  }

  void ReportPlacement(const BlockRow& row, const BlockHealth& health) {
    badly_placed_ = true;
    ++totals_.badly_placed;
    if (!options_.files) out_.Print("{}{}: ", under_replicated_ ? "" : "\n", Name());
    out_.Print(
        " Replica placement policy is violated for {}. Block should be additionally replicated on "
        "{} more rack(s). Total number of racks in the cluster: {}\n",
        FullName(row), health.racks_lacking, view_.blocks().Topology().racks);
    if (!options_.replicate) return;
    view_.blocks().BlocksChanged({&row.id, 1});
    ++totals_.queued;
  }

  void List(std::uint64_t index, const BlockRow& row, const BlockHealth& health) {
    const std::string line = fmt::format("{}. {} len={}", index, FullName(row), row.length);
    if (row.state != BlockState::kComplete) {
      list_ += fmt::format("\nUnder Construction Block:\n{} Expected_repl={}{}", line,
                           health.copies.size(), PlacesOf(row, health, options_));
      return;
    }
    const bool missing = health.lost() && !health.corrupt();
    list_ += line + (missing ? " MISSING!" : "");
    if (!missing || row.layout.policy) {
      list_ += fmt::format(" Live_repl={}{}", health.Count(CopyState::kLive),
                           PlacesOf(row, health, options_));
    }
    list_ += '\n';
  }

  void PrintLoss(std::string_view kind, const BlockTally& loss) {
    if (loss.blocks == 0) return;
    if (!options_.files) out_.Print("\n{}:", Name());
    out_.Print(" {} {} blocks of total size {} B{}", kind, loss.blocks, loss.bytes,
               options_.files ? '\n' : '.');
  }

  const View& view_;
  const Path& path_;
  const Inode& file_;
  const Options& options_;
  Totals& totals_;
  Output& out_;

  BlockTally missing_;
  BlockTally corrupt_;
  bool under_replicated_ = false;
  bool badly_placed_ = false;
  std::string list_;  // It follows the verdict.
};

}  // namespace

Result<CheckedFile> CheckFile(const View& view, const Path& path, const Options& options,
                              Totals& totals, Output& out) {
  return FileCheck(view, path, options, totals, out).Run();
}

}  // namespace weft::namenode::fsck
