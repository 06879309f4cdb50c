#include <absl/strings/str_split.h>

#include "common/text.h"
#include "namenode/fsck/block_health.h"
#include "namenode/fsck/reports.h"
#include "namenode/fsck/walk.h"
#include "namenode/namespace/permissions.h"

namespace weft::namenode::fsck {
namespace {

// After this a page that has any file is sent as it is.
constexpr std::chrono::seconds kTimeToFillPage{5};
// An empty page would end the list, and Hadoop's client waits for two minutes.
constexpr std::chrono::seconds kTimeToFindAny{100};

/// `found(view, path, blocks)` returns whether the slice may go on.
template <typename Walk, typename Found>
Result<void> SearchSlice(const Errand& errand, Walk& walk, Found found) {
  return errand.Read([&](View& view) -> Result<void> {
    RETURN_IF_ERROR(RequireSuperuser(view));
    return walk.Slice(view, [&](const Path& path) -> Result<bool> {
      ASSIGN_OR_RETURN(const std::vector<BlockRow> lost, LostBlocks(view, path.last()));
      if (lost.empty()) return true;
      // Such a list tends to be fed to -rm.
      if (view.blocks().InSafeMode() && !view.blocks().SafeModeNeedsOperator()) {
        return Fail(Code::kSafeMode,
                    "Corrupt files cannot be listed while the NameNode is starting. {}",
                    view.blocks().SafeModeTip());
      }
      return found(view, path, lost);
    });
  });
}

/// Hadoop's command takes any line that ends like a last one for the end of the list.
std::string ListedName(const Path& path) {
  std::string name = Printable(path.Text());
  if (name.ends_with(" CORRUPT files") || name.ends_with("does not exist")) {
    name.replace(name.rfind(' '), 1, "\\x20");
  }
  return name;
}

}  // namespace

Result<void> ReportLostBlocks(const Errand& errand, const Options& options, Output& out,
                              JsonReport* json) {
  std::uint64_t count = 0;
  const auto print = [&](const View& view, const Path& path,
                         const std::vector<BlockRow>& lost) -> Result<bool> {
    for (const BlockRow& row : lost) {
      const BlockLayout& layout = row.layout;
      out.Print("{}\t{}\t{}\n", BlockNameOf(row.id),
                layout.policy ? layout.policy->name : std::to_string(layout.replication),
                ListedName(path));
      if (json == nullptr) continue;
      ASSIGN_OR_RETURN(BlockHealth health, BlockHealth::Of(view.blocks(), row));
      json->AddBlock(path, {row, std::move(health)});
    }
    count += lost.size();
    return true;
  };
  // Hadoop's command asks again, with this, until it hears of no more.
  out.Print("Cookie:\t1\n");
  for (TreeWalk walk(options.path, options.snapshots); !options.continued && !walk.ended();) {
    RETURN_IF_ERROR(SearchSlice(errand, walk, print));
  }
  RETURN_IF_ERROR(errand.Read([&](const View& view) {
    if (json != nullptr) json->AddDoubt(view);
    // On a line that Hadoop's command does not take for a block.
    if (const auto doubt = count > 0 ? DoubtAboutLosses(view) : std::nullopt) {
      out.PrintEnding();
      out.Print(". {}\n", *doubt);
    }
    return Result<void>();
  }));
  const std::string none = options.continued ? "no more" : "no";
  out.Print("\n\nThe filesystem under path '{}' has {} CORRUPT files\n\n", Printable(options.path),
            count > 0 ? std::to_string(count) : none);
  return {};
}

// The cookie is the walk's position, as a path; any other text starts from the top.
Result<hadoop::ListCorruptFileBlocksResponse> ListCorruptFiles(
    const Errand& errand, const hadoop::ListCorruptFileBlocksRequest& request, int limit) {
  SlicedWalk::Position position;
  if (request.cookie().starts_with('/')) {
    position = std::vector<std::string>(absl::StrSplit(request.cookie(), '/', absl::SkipEmpty()));
  }
  SlicedWalk walk(request.path(), std::move(position));
  hadoop::ListCorruptFileBlocksResponse response;
  auto& page = *response.mutable_page();
  page.set_cookie(request.cookie());
  const auto add = [&](const View& /*view*/, const Path& path,
                       const std::vector<BlockRow>& /*lost*/) {
    page.add_files(path.Text());
    // Which brings the walk's position up to this file.
    return false;
  };
  const Instant began = SystemClock().Now();
  while (!walk.ended() && page.files_size() < limit) {
    const Duration taken = SystemClock().Now() - began;
    if (!page.files().empty() && taken > kTimeToFillPage) break;
    if (taken > kTimeToFindAny) {
      return Fail(Code::kIo,
                  "{} is too large to search in one call of {} s; name a smaller directory, or run "
                  "hdfs fsck -list-corruptfileblocks",
                  request.path(), kTimeToFindAny.count());
    }
    RETURN_IF_ERROR(SearchSlice(errand, walk, add));
  }
  if (walk.position()) page.set_cookie(fmt::format("/{}", fmt::join(*walk.position(), "/")));
  return response;
}

}  // namespace weft::namenode::fsck
