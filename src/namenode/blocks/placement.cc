#include "namenode/blocks/placement.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <climits>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "common/address.h"
#include "namenode/blocks/wanted_types.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kUsualDisks = 24;
constexpr int kFullNodesBeforeSifting = 8;

/// Spreads load over equally good choices.
template <typename Choices>
void ShuffleChoices(Choices& choices) {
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
    if (policy) return Choose(policy->width(), policy->data_units);
    return Choose(request_.layout.replication, context_.min_replication);
  }

  Result<std::vector<BlockTarget>> Add(const Addition& addition) {
    addition_ = &addition;
    for (const NodeRef& node : addition.existing) CountIn(*node);
    return Choose(addition.count, 1);
  }

 private:
  using Candidates = std::vector<const RosterNode*>;

  Result<std::vector<BlockTarget>> Choose(int wanted, int needed) {
    wanted_ = wanted;
    SortOutNodes();
    const bool adds = addition_ != nullptr;
    if (live_types_.count() > 1 || (adds && addition_->strict)) {
      types_.emplace(*context_.policy, request_.layout, adds ? addition_->held : TypeCounts(),
                     /*is_new=*/!adds);
    }
    do {
      candidates_.insert(candidates_.end(), full_.begin(), full_.end());
      full_.clear();
      for (const std::string& name : request_.favored_nodes) TakeFavored(name);
      while (WantsMore()) TakeIfRoomy(Cheapest());
    } while (std::ssize(chosen_) < wanted && RelaxTypes(needed));
    if (std::ssize(chosen_) < needed) return TooFewNodes(needed);
    return std::move(chosen_);
  }

  // A block is better off whole on the wrong type than short of pieces.
  bool RelaxTypes(int needed) {
    if (!types_) return false;
    if (addition_ != nullptr) return !addition_->strict && types_->Relax(/*anywhere=*/true);
    return types_->Relax(std::ssize(chosen_) >= needed || (types_->named() & live_types_).none());
  }

  void SortOutNodes() {
    std::unordered_set<std::string_view> excluded(request_.excluded_uuids.begin(),
                                                  request_.excluded_uuids.end());
    if (addition_ != nullptr) {
      for (const NodeRef& node : addition_->existing) excluded.insert(node->hello.uuid());
    }
    candidates_.reserve(context_.nodes.size());
    for (const NodeRef& node : context_.nodes) {
      if (!node->LiveAt(context_.now)) {
        ++dead_;
        continue;
      }
      live_types_ |= node->types;
      if (excluded.contains(node->hello.uuid())) {
        ++excluded_;
      } else if (!node->TakesWrites(context_.now)) {
        ++(node->InService() && !node->stopping ? stale_ : out_of_service_);
      } else {
        candidates_.push_back(node.get());
      }
    }
    ShuffleChoices(candidates_);
  }

  bool WantsMore() const { return std::ssize(chosen_) < wanted_ && !candidates_.empty(); }

  // Favouring is a hint: a name that fits no usable node is passed over.
  void TakeFavored(const std::string& name) {
    const Result<Address> address = Address::Parse(name, 0);
    while (address && WantsMore()) {
      const auto favored = std::ranges::find_if(
          candidates_, [&](const RosterNode* node) { return IsNamedBy(*node, *address); });
      if (favored == candidates_.end() || TakeIfRoomy(favored)) return;
    }
  }

  Candidates::iterator Cheapest() {
    auto cheapest = candidates_.begin();
    constexpr std::pair kFree(0, 0);
    std::pair lowest(INT_MAX, INT_MAX);
    for (auto each = candidates_.begin(); each != candidates_.end() && lowest > kFree; ++each) {
      const std::pair cost(request_.layout.policy ? InRackOf(**each) : ReplicaCost(**each),
                           addition_ != nullptr && addition_->load ? addition_->load(**each) : 0);
      if (cost >= lowest) continue;
      lowest = cost;
      cheapest = each;
    }
    return cheapest;
  }

  int ReplicaCost(const RosterNode& node) const {
    if (racks_.empty()) return DistanceTo(node, request_.client_host, context_.client_rack);
    // A block that spans racks already may go to any, up to two replicas in each.
    if (addition_ != nullptr && count_by_rack_.size() > 1) return InRackOf(node) / 2;
    if (racks_.size() == 2 && racks_[0] != racks_[1]) return node.rack == racks_[1] ? 0 : 1;
    return InRackOf(node);
  }

  int InRackOf(const RosterNode& node) const {
    const auto found = count_by_rack_.find(node.rack);
    return found == count_by_rack_.end() ? 0 : found->second;
  }

  // Disks are looked at only now, since a large cluster has tens of thousands.
  bool TakeIfRoomy(Candidates::iterator candidate) {
    const RosterNode& node = **candidate;
    candidates_.erase(candidate);
    const RosterDisk* disk = DiskOn(node, types_ ? ScarcestFirst(types_->current()) : TypeList());
    if (disk == nullptr) {
      full_.push_back(&node);
      if (++misses_ % kFullNodesBeforeSifting == 0) SiftOutFull();
      return false;
    }
    if (types_) types_->Take(disk->type);
    chosen_.push_back({.node_uuid = node.hello.uuid(), .disk_id = disk->usage.disk_id()});
    CountIn(node);
    return true;
  }

  // Finding them one search at a time would take the square of their number.
  void SiftOutFull() {
    const TypeList types = types_ ? types_->current() : TypeList();
    std::erase_if(candidates_, [&](const RosterNode* node) {
      if (DiskOn(*node, types) != nullptr) return false;
      full_.push_back(node);
      return true;
    });
  }

  // Of any type, if none is named.
  const RosterDisk* DiskOn(const RosterNode& node, const TypeList& types) const {
    if (types.empty()) return DiskWithRoom(node, request_.block_bytes, context_.held);
    for (const hadoop::StorageType type : types) {
      if (!node.types.test(type)) continue;
      if (const RosterDisk* disk = DiskWithRoom(node, request_.block_bytes, context_.held, type)) {
        return disk;
      }
    }
    return nullptr;
  }

  // A node with several types must give the one that the other candidates cannot.
  TypeList ScarcestFirst(TypeList types) const {
    if (types.size() < 2) return types;
    std::ranges::stable_partition(types, [&](hadoop::StorageType type) {
      const auto has = [type](const RosterNode* node) { return node->types.test(type); };
      return std::ranges::count_if(candidates_, has) < types_->lacking(type);
    });
    return types;
  }

  void CountIn(const RosterNode& node) {
    racks_.emplace_back(node.rack);
    ++count_by_rack_[node.rack];
  }

  Error TooFewNodes(int needed) const {
    const std::optional<EcPolicy>& policy = request_.layout.policy;
    const std::string need = fmt::format(
        "{} needs at least {} {}DataNode{}", policy ? policy->name : "a replicated block", needed,
        addition_ != nullptr ? "more " : "", needed == 1 ? "" : "s");
    if (context_.nodes.empty()) return Fail(Code::kIo, "{}, but none has registered", need);
    const std::string where =
        types_
            ? fmt::format(" on a type of disk that storage policy {} allows", context_.policy->name)
            : "";
    return Fail(Code::kIo,
                "{}, but {} of {} can be used: {} dead, {} excluded by the writer, {} full (no "
                "space for a block of {} bytes{}), {} stale, {} out of service",
                need, chosen_.size(), context_.nodes.size(), dead_, excluded_, full_.size(),
                request_.block_bytes, where, stale_, out_of_service_);
  }

  const PlacementRequest& request_;
  const PlacementContext& context_;
  const Addition* addition_ = nullptr;
  int wanted_ = 0;
  TypeSet live_types_;
  std::optional<WantedTypes> types_;  // Absent if there is no choice.
  Candidates candidates_;
  Candidates full_;  // On the types that will do for now.
  int misses_ = 0;
  std::vector<BlockTarget> chosen_;
  std::vector<std::string_view> racks_;  // Of the existing and the chosen nodes.
  std::unordered_map<std::string_view, int> count_by_rack_;
  int dead_ = 0;
  int excluded_ = 0;
  int stale_ = 0;
  int out_of_service_ = 0;
};

}  // namespace

Result<std::vector<BlockTarget>> PlaceBlock(const PlacementRequest& request,
                                            const PlacementContext& context) {
  return Placer(request, context).Place();
}

Result<std::vector<BlockTarget>> PlaceMore(const PlacementRequest& request,
                                           const PlacementContext& context,
                                           const Addition& addition) {
  return Placer(request, context).Add(addition);
}

const RosterDisk* DiskWithRoom(const RosterNode& node, std::uint64_t bytes, const HeldRoom& held,
                               std::optional<hadoop::StorageType> type) {
  absl::InlinedVector<const RosterDisk*, kUsualDisks> disks;
  for (const RosterDisk& disk : node.disks) disks.push_back(&disk);
  ShuffleChoices(disks);
  auto* const roomy = std::ranges::find_if(disks, [&](const RosterDisk* disk) {
    const std::uint64_t remaining = disk->usage.remaining_bytes();
    // What is in memory would not be durable.
    return disk->type != hadoop::RAM_DISK && (!type || disk->type == *type) && remaining >= bytes &&
           remaining - bytes >= held.On(disk->usage.disk_id());
  });
  return roomy == disks.end() ? nullptr : *roomy;
}

int DistanceTo(const RosterNode& node, const std::string& client_ip,
               const std::string& client_rack) {
  if (node.hello.ip() == client_ip) return 0;
  return node.rack == client_rack ? 1 : 2;
}

}  // namespace weft::namenode
