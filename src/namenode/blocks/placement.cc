#include "namenode/blocks/placement.h"

#include <algorithm>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "common/address.h"

namespace weft::namenode {
namespace {

/// Spreads load over equally good choices.
template <typename T>
void ShuffleChoices(std::vector<T>& choices) {
  thread_local std::mt19937 random{std::random_device()()};
  std::ranges::shuffle(choices, random);
}

bool IsNamedBy(const RosterNode& node, const Address& address) {
  return (address.host == node.hello.ip() || address.host == node.hello.host_name()) &&
         (address.port == 0 || address.port == node.hello.transfer_port());
}

// Chooses the targets of one block.
class Placer {
 public:
  Placer(const PlacementRequest& request, const PlacementContext& context)
      : request_(request), context_(context) {}

  Result<std::vector<BlockTarget>> Place() {
    const std::optional<EcPolicy>& policy = request_.layout.policy;
    wanted_ = policy ? policy->width() : request_.layout.replication;
    SortOutNodes();
    for (const std::string& name : request_.favored_nodes) TakeFavored(name);
    while (WantsMore()) {
      Take(std::ranges::min_element(candidates_, {}, [&](const Candidate& candidate) {
        return policy ? InRackOf(*candidate.node) : ReplicaCost(*candidate.node);
      }));
    }
    const int needed = policy ? policy->data_units : context_.min_replication;
    if (std::ssize(chosen_) < needed) return TooFewNodes(needed);
    return chosen_;
  }

 private:
  struct Candidate {
    const RosterNode* node;
    const RosterDisk* disk;
  };

  void SortOutNodes() {
    const std::unordered_set<std::string_view> excluded(request_.excluded_uuids.begin(),
                                                        request_.excluded_uuids.end());
    for (const NodeRef& node : context_.nodes) {
      if (!node->LiveAt(context_.now)) {
        ++dead_;
      } else if (excluded.contains(node->hello.uuid())) {
        ++excluded_;
      } else if (const RosterDisk* disk = DiskWithRoom(*node)) {
        candidates_.push_back({.node = node.get(), .disk = disk});
      } else {
        ++full_;
      }
    }
    ShuffleChoices(candidates_);
  }

  const RosterDisk* DiskWithRoom(const RosterNode& node) const {
    std::vector<const RosterDisk*> roomy;
    for (const RosterDisk& disk : node.disks) {
      const std::uint64_t remaining = disk.usage.remaining_bytes();
      // What is in memory would not be durable.
      if (disk.type != hadoop::RAM_DISK && remaining >= request_.block_bytes &&
          remaining - request_.block_bytes >= context_.held.On(disk.usage.disk_id())) {
        roomy.push_back(&disk);
      }
    }
    ShuffleChoices(roomy);
    return roomy.empty() ? nullptr : roomy.front();
  }

  bool WantsMore() const { return std::ssize(chosen_) < wanted_ && !candidates_.empty(); }

  // Favouring is a hint: a name that fits no usable node is passed over.
  void TakeFavored(const std::string& name) {
    const Result<Address> address = Address::Parse(name, 0);
    if (!address || !WantsMore()) return;
    const auto favored = std::ranges::find_if(
        candidates_, [&](const Candidate& each) { return IsNamedBy(*each.node, *address); });
    if (favored != candidates_.end()) Take(favored);
  }

  int ReplicaCost(const RosterNode& node) const {
    if (racks_.empty()) return DistanceTo(node, request_.client_host, context_.client_rack);
    if (racks_.size() == 2 && racks_[0] != racks_[1]) return node.rack == racks_[1] ? 0 : 1;
    return InRackOf(node);
  }

  int InRackOf(const RosterNode& node) const {
    const auto found = count_by_rack_.find(node.rack);
    return found == count_by_rack_.end() ? 0 : found->second;
  }

  void Take(std::vector<Candidate>::iterator candidate) {
    chosen_.push_back(
        {.node_uuid = candidate->node->hello.uuid(), .disk_id = candidate->disk->usage.disk_id()});
    racks_.emplace_back(candidate->node->rack);
    ++count_by_rack_[candidate->node->rack];
    candidates_.erase(candidate);
  }

  Error TooFewNodes(int needed) const {
    const std::optional<EcPolicy>& policy = request_.layout.policy;
    const std::string need =
        fmt::format("{} needs at least {} DataNode{}", policy ? policy->name : "a replicated block",
                    needed, needed == 1 ? "" : "s");
    if (context_.nodes.empty()) return Fail(Code::kIo, "{}, but none has registered", need);
    return Fail(Code::kIo,
                "{}, but {} of {} can be used: {} dead, {} excluded by the writer, {} full (no "
                "space for a block of {} bytes)",
                need, chosen_.size(), context_.nodes.size(), dead_, excluded_, full_,
                request_.block_bytes);
  }

  const PlacementRequest& request_;
  const PlacementContext& context_;
  int wanted_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<BlockTarget> chosen_;
  std::vector<std::string_view> racks_;  // Of the chosen nodes.
  std::unordered_map<std::string_view, int> count_by_rack_;
  int dead_ = 0;
  int excluded_ = 0;
  int full_ = 0;
};

}  // namespace

Result<std::vector<BlockTarget>> PlaceBlock(const PlacementRequest& request,
                                            const PlacementContext& context) {
  return Placer(request, context).Place();
}

int DistanceTo(const RosterNode& node, const std::string& client_ip,
               const std::string& client_rack) {
  if (node.hello.ip() == client_ip) return 0;
  return node.rack == client_rack ? 1 : 2;
}

}  // namespace weft::namenode
