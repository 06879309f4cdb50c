#include "common/text.h"
#include "namenode/fsck/block_health.h"
#include "namenode/fsck/file_check.h"
#include "namenode/fsck/policy_summary.h"
#include "namenode/fsck/reports.h"
#include "namenode/fsck/walk.h"

namespace weft::namenode::fsck {
namespace {

constexpr std::uint64_t kInodesForEachLine = 1000;

class TreeReport {
 public:
  TreeReport(const Errand& errand, const Options& options, Disposal* disposal, Output& out,
             JsonReport* json)
      : errand_(errand), options_(options), disposal_(disposal), out_(out), json_(json) {}

  Result<void> Run() {
    for (TreeWalk walk(options_.path, options_.snapshots); !walk.ended();) {
      RETURN_IF_ERROR(errand_.Read([&](View& view) {
        return walk.Slice(view, [&](const Path& path) { return Visit(view, path); });
      }));
      if (condemned_) RETURN_IF_ERROR(Dispose(*std::exchange(condemned_, std::nullopt)));
    }
    RETURN_IF_ERROR(errand_.Read([this](const View& view) {
      PrintSummary(view);
      return Result<void>();
    }));
    if (spared_ > 0) {
      return Fail(Code::kIo, "{} corrupt file(s) could not be moved or deleted", spared_);
    }
    out_.PrintEnding();
    out_.Print("\n\n\nThe filesystem under path '{}' is {}", Printable(options_.path), Status());
    return {};
  }

 private:
  std::string_view Status() const {
    return replicated_.corrupt_files + striped_.corrupt_files == 0 ? "HEALTHY" : "CORRUPT";
  }

  Result<bool> Visit(const View& view, const Path& path) {
    // These breaks end the rows of dots.
    if ((directories_ + replicated_.files + striped_.files) % kInodesForEachLine == 0) {
      out_.Print("\n");
    }
    const Inode& inode = path.last();
    if (inode.is_directory()) {
      ++directories_;
      if (options_.files) out_.Print("{} <dir>\n", Printable(path.Text()));
      if (options_.files && json_ != nullptr) json_->AddDirectory(path);
      return true;
    }
    Totals& totals = inode.row.file().ec_policy_id() == 0 ? replicated_ : striped_;
    ASSIGN_OR_RETURN(checked_, CheckFile(view, path, options_, totals, out_));
    if (options_.storage_policies && (!inode.is_open() || options_.open_for_write)) {
      RETURN_IF_ERROR(policies_.AddFile(view, path));
    }
    if (checked_.lost && disposal_ != nullptr && !inode.is_open() && !path.in_snapshot) {
      ASSIGN_OR_RETURN(std::vector<BlockRow> blocks, LostBlocks(view, inode));
      if (!blocks.empty()) condemned_ = {.path = path, .blocks = std::move(blocks)};
    }
    if (checked_.listed && !condemned_) json_->AddFile(path, checked_);
    return !condemned_;
  }

  Result<void> Dispose(const LostFile& file) {
    const Result<void> disposed = disposal_->Take(file);
    if (checked_.listed) json_->AddFile(file.path, checked_, disposed);
    if (disposed) return {};
    ++spared_;
    out_.Print("\n{}: left in place: {}\n", Printable(file.path.Text()),
               Printable(disposed.error().message()));
    return errand_.keep_going()();
  }

  void PrintSummary(const View& view) {
    const TopologyCounts topology = view.blocks().Topology();
    if (json_ != nullptr) {
      json_->AddTotals(topology, directories_, replicated_, striped_);
      if (options_.storage_policies) json_->AddPolicies(policies_);
      return json_->AddDoubt(view);
    }
    out_.Print(
        "\nStatus: {}\n Number of data-nodes:\t{}\n Number of racks:\t\t{}\n Total dirs:\t\t\t{}\n"
        " Total symlinks:\t\t0\n",
        Status(), topology.data_nodes, topology.racks, directories_);
    PrintTotals(out_, replicated_, /*striped=*/false, view.settings());
    PrintTotals(out_, striped_, /*striped=*/true, view.settings());
    if (options_.storage_policies) out_.Print("{}", policies_.Text());
    if (replicated_.corrupt_files + striped_.corrupt_files == 0) return;
    if (const auto doubt = DoubtAboutLosses(view)) out_.Print("{}\n", *doubt);
  }

  const Errand& errand_;
  const Options& options_;
  Disposal* const disposal_;
  Output& out_;
  JsonReport* const json_;

  std::uint64_t directories_ = 0;
  Totals replicated_;
  Totals striped_;
  PolicySummary policies_;
  CheckedFile checked_;                // The latest.
  std::optional<LostFile> condemned_;  // Ends the slice.
  std::uint64_t spared_ = 0;
};

}  // namespace

Result<void> ReportTree(const Errand& errand, const Options& options, Disposal* disposal,
                        Output& out, JsonReport* json) {
  return TreeReport(errand, options, disposal, out, json).Run();
}

}  // namespace weft::namenode::fsck
