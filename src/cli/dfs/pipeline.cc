#include "cli/dfs/pipeline.h"

#include <algorithm>
#include <list>
#include <vector>

#include "cli/files/hdfs_store.h"
#include "cli/shell/progress.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMaxVisitsInARound = 2048;
/// Bounds the listings that are held ahead of their turn, to so many for each level of the tree.
constexpr std::size_t kMaxListingsInARound = 64;

/// Works in rounds, each on the earliest items that are left.
class TreePipeline {
 public:
  TreePipeline(Shell& shell, Descent descent, const BeginVisit& begin)
      : shell_(shell), descent_(descent), begin_(begin) {}

  /// The items are in one cluster, and none holds another.
  void Run(std::span<const Item> items) {
    for (const Item& item : items) nodes_.push_back({.item = item});
    Batch batch(items.front().fs(), kMaxVisitsInARound);
    while (!nodes_.empty()) {
      const std::vector<Place> directories = BeginRound(batch);
      shell_.Report(batch.Wait());
      for (const auto& directory : directories) BeginListing(directory, batch);
      shell_.Report(batch.Wait());
      for (; !nodes_.empty() && nodes_.front().visited; nodes_.pop_front()) {
        Print(nodes_.front().visited->text);
        shell_.Report(nodes_.front().visited->outcome);
      }
      if (descent_ == Descent::kWhileRead && ReaderHasLeft()) nodes_.clear();
    }
  }

 private:
  struct Node {
    Item item;
    std::optional<Visited> visited{};
  };
  using Place = std::list<Node>::iterator;

  /// Returns the directories to list afterwards.
  std::vector<Place> BeginRound(Batch& batch) {
    std::vector<Place> directories;
    std::size_t begun = 0;
    for (auto node = nodes_.begin(); node != nodes_.end(); ++node) {
      if (node->visited) continue;
      const Entry& entry = node->item.entry;
      Visited& visited = node->visited.emplace();
      if (entry.exists) {
        begin_(node->item, batch, visited);
      } else {
        visited.outcome = PathError(Code::kNotFound, entry);
      }
      if (descent_ != Descent::kNone && entry.is_directory()) directories.push_back(node);
      if (++begun == kMaxVisitsInARound || directories.size() == kMaxListingsInARound) break;
    }
    progress_.AddFiles(begun);
    return directories;
  }

  void BeginListing(Place directory, Batch& batch) {
    if (!directory->visited->outcome) return;
    batch.List(directory->item.entry.path, [this, directory](Result<std::vector<FileStatus>> got) {
      if (!got) {
        directory->visited->outcome = got.error();
        return;
      }
      const auto after = std::next(directory);
      for (Entry& child : EntriesOf(directory->item.entry, *std::move(got))) {
        nodes_.insert(after, {.item = {.store = directory->item.store, .entry = std::move(child)}});
      }
    });
  }

  Shell& shell_;
  Descent descent_;
  const BeginVisit& begin_;
  Progress progress_;
  std::list<Node> nodes_;  // In the order of the output.
};

}  // namespace

void PipelineOverTrees(Shell& shell, std::span<const Item> items, Descent descent,
                       const BeginVisit& begin) {
  TreePipeline pipeline(shell, descent, begin);
  while (!items.empty()) {
    const auto apart = std::ranges::find_if_not(
        items, [&first = items.front()](const Item& item) { return AreLevel(first, item); });
    const std::size_t count = apart - items.begin();
    pipeline.Run(items.first(count));
    items = items.subspan(count);
  }
}

}  // namespace weft::cli
