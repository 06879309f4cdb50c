#include "datanode/store/lookup.h"

#include <algorithm>
#include <tuple>

#include "datanode/store/errand.h"
#include "datanode/store/twins.h"

namespace weft::datanode {
namespace {

using Answer = Result<std::optional<Volume::Found>>;

/// Null if no disk that `is_fit` has any room.
template <typename IsFit>
std::shared_ptr<Volume> ChooseAmong(const Volumes& volumes, const NewReplica& request,
                                    std::atomic<std::size_t>& turn, const IsFit& is_fit) {
  const auto room = [&](const Volume& volume) {
    const bool usable = volume.health()->in_service() && !volume.draining() && is_fit(volume);
    return usable ? volume.space().Estimate().remaining_bytes : 0;
  };
  const std::uint64_t wanted = std::max<std::uint64_t>(request.size_hint, 1);
  const auto preferred = std::ranges::find(volumes, request.disk_id, &Volume::disk_id);
  if (preferred != volumes.end() && room(**preferred) >= wanted) return *preferred;
  // The hint is usually a whole block, far more than will come, so it is no reason to refuse.
  std::shared_ptr<Volume> roomiest;
  std::uint64_t most_room = 0;
  const std::size_t first = turn++;
  for (std::size_t skipped = 0; skipped < volumes.size(); ++skipped) {
    const auto& volume = volumes[(first + skipped) % volumes.size()];
    const std::uint64_t bytes = room(*volume);
    if (bytes >= wanted) {
      turn += skipped;
      return volume;
    }
    if (bytes > most_room) std::tie(roomiest, most_room) = std::pair(volume, bytes);
  }
  return roomiest;
}

/// The disks that may take the replica: those of the type that was chosen for it, if there are any.
/// What is in memory would not be durable, so a RAM_DISK never does.
Volumes VolumesFor(const Volumes& all, const NewReplica& request) {
  const auto named = std::ranges::find(all, request.disk_id, &Volume::disk_id);
  const std::string& type = named != all.end() ? (*named)->storage_type() : request.storage_type;
  Volumes durable = all;
  std::erase_if(durable, [](const auto& volume) { return volume->storage_type() == "RAM_DISK"; });
  if (std::ranges::count(durable, type, &Volume::storage_type) > 0) {
    std::erase_if(durable, [&](const auto& volume) { return volume->storage_type() != type; });
  }
  return durable;
}

}  // namespace

Error StaleReplica(const Volume::Found& found, GenerationStamp wanted) {
  return Fail(Code::kReplicaNotFound,
              "the replica of blk_{} is stale: its generation stamp is {}, not {}", found.block.id,
              found.row.stamp, wanted);
}

Result<void> Sightings::RequireAnswerOf(const Volume& volume) const {
  for (const auto& [silent, why] : unanswered) {
    if (silent == &volume) return why;
  }
  return {};
}

Result<Volume::Found> Sightings::Current(const ReplicaName& name) && {
  if (!replicas.empty() && replicas.front().row.stamp >= name.stamp)
    return std::move(replicas.front());
  if (!unanswered.empty()) return unanswered.front().second;
  if (replicas.empty())
    return Fail(Code::kReplicaNotFound, "no replica of blk_{} is here", name.id);
  return StaleReplica(replicas.front(), name.stamp);
}

Sightings Sight(const DiskSet& disks, const BlockKey& block,
                std::optional<GenerationStamp> enough) {
  const auto volumes = disks.volumes();
  Sightings seen;
  const auto note = [&](const Volume& volume, Answer answer) {
    if (!answer) {
      seen.unanswered.emplace_back(&volume, answer.error());
    } else if (*answer) {
      seen.replicas.push_back(**std::move(answer));
    }
  };
  Volumes cold;
  for (const auto& volume : *volumes) {
    // With one disk, there is no other for it to hold up.
    Answer answer = volumes->size() == 1 ? volume->Find(block) : volume->FindInMemory(block);
    if (answer || volumes->size() == 1) {
      note(*volume, std::move(answer));
    } else {
      cold.push_back(volume);
    }
  }
  const auto suffices = [&](const Volume::Found& found) {
    return enough && found.row.stamp >= *enough;
  };
  if (std::ranges::any_of(seen.replicas, suffices)) cold.clear();

  std::vector<Errand<std::optional<Volume::Found>>> errands;
  errands.reserve(cold.size());
  for (const auto& volume : cold) {
    errands.emplace_back(volume->health(), [volume, block] { return volume->Find(block); });
  }
  for (std::size_t i = 0; i < cold.size(); ++i)
    note(*cold[i], errands[i].Take(Patience::kUnlessStalling));
  std::ranges::stable_sort(seen.replicas, Outranks);
  return seen;
}

void MeasureSpace(const Volumes& volumes) {
  std::vector<Errand<SpaceBudget::Figures>> errands;
  errands.reserve(volumes.size());
  for (const auto& volume : volumes) {
    errands.emplace_back(volume->health(), [volume] { return volume->space().Measure(); });
  }
  // A disk that fails keeps its last figures, and is probed.
  for (auto& errand : errands) std::ignore = errand.Take(Patience::kUnlessStalling);
}

Result<std::shared_ptr<Volume>> ChooseVolume(const DiskSet& disks, const NewReplica& request,
                                             std::atomic<std::size_t>& turn) {
  const auto all = disks.volumes();
  if (all->empty()) return Fail(Code::kIo, "no disk of this DataNode is in service");
  const Volumes volumes = VolumesFor(*all, request);
  if (volumes.empty()) {
    return Fail(Code::kNoSpace, "this DataNode has only RAM_DISK, on which no block is stored");
  }
  const auto is_calm = [](const Volume& volume) { return !volume.health()->troubled(); };
  if (auto volume = ChooseAmong(volumes, request, turn, is_calm)) return volume;
  if (std::ranges::any_of(volumes, [](const auto& volume) {
        return volume->space().Estimate().remaining_bytes == 0;
      })) {
    MeasureSpace(volumes);
    if (auto volume = ChooseAmong(volumes, request, turn, is_calm)) return volume;
  }
  if (auto volume = ChooseAmong(volumes, request, turn, [](const Volume&) { return true; }))
    return volume;
  RETURN_IF_ERROR(volumes.front()->health()->RequireService());
  const Error full = volumes.front()->space().Full();
  if (all->size() == 1) return full;
  return Fail(Code::kNoSpace, "{}, and no other disk{} has room", full.message(),
              volumes.size() < all->size() ? " of its type" : "");
}

}  // namespace weft::datanode
