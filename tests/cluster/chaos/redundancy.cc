#include "cluster/chaos/redundancy.h"

#include <filesystem>

#include "ec/codec.h"
#include "ec/geometry.h"
#include "support/eventually.h"
#include "unit/datanode/store/store_fixture.h"

namespace weft::test::chaos {
namespace {

using datanode::ReplicaInfo;
using datanode::ReplicaStore;
namespace store_test = datanode::store_test;

struct Piece {
  GenerationStamp stamp;
  std::string bytes;
  std::string path;
};

using Pieces = std::map<BlockId, Piece>;
using PiecesByAddress = std::map<std::string, Pieces>;

std::vector<std::string> InternalBlocksOf(const EcPolicy& policy, std::string_view group) {
  std::vector<std::string> blocks(policy.width());
  for (const ec::CellRange& cell : ec::CellsOf(policy, 0, group.size())) {
    blocks[cell.index] += group.substr(cell.group_offset, cell.length);
  }
  const std::size_t longest = blocks.front().size();
  std::vector<std::uint8_t*> units;
  for (std::string& block : blocks) {
    block.resize(longest);
    units.push_back(AsMutableBytes(block).data());
  }
  Must(ec::Coder::ForEncoding(policy))
      .Apply(std::span(units).first(policy.data_units), std::span(units).last(policy.parity_units),
             longest);
  for (int i = 0; i < policy.width(); ++i) {
    blocks[i].resize(ec::InternalBlockBytes(policy, group.size(), i));
  }
  return blocks;
}

Result<void> NoteHolders(const FileStatus& file, const BlockLocation& block,
                         std::string_view contents, PiecesByAddress& expected) {
  const std::string_view bytes = contents.substr(block.offset, block.length);
  std::vector<std::string> pieces = {std::string(bytes)};
  std::multiset<int> wanted;
  if (file.ec_policy) pieces = InternalBlocksOf(*file.ec_policy, bytes);
  for (int index = 0; index < std::ssize(pieces); ++index) {
    for (int i = 0; i < file.replication && !pieces[index].empty(); ++i) wanted.insert(index);
  }
  std::multiset<int> found;
  std::set<std::string> holders;
  for (const ReplicaLocation& replica : block.replicas) {
    found.insert(replica.index);
    holders.insert(replica.address);
    expected[replica.address][BlockId(block.block_id + replica.index)] = {
        GenerationStamp(block.generation_stamp), pieces.at(replica.index), file.path};
  }
  if (found == wanted && holders.size() == found.size() && !block.corrupt) return {};
  return Fail(Code::kIo, "blk_{} of {} has indices [{}] on [{}], and needs [{}]", block.block_id,
              file.path, fmt::join(found, " "), fmt::join(holders, " "), fmt::join(wanted, " "));
}

Result<PiecesByAddress> AskNameNode(const FileSystem& fs,
                                    const std::map<std::string, std::string>& files) {
  PiecesByAddress expected;
  for (const auto& [path, contents] : files) {
    ASSIGN_OR_RETURN(const FileStatus file, fs.Stat(path));
    if (file.length != contents.size()) {
      return Fail(Code::kIo, "{} has {} bytes, not {}", path, file.length, contents.size());
    }
    ASSIGN_OR_RETURN(const auto blocks, fs.Locate(path));
    for (const BlockLocation& block : blocks) {
      RETURN_IF_ERROR(NoteHolders(file, block, contents, expected));
    }
  }
  for (const auto& stats :
       {fs.admin().GetReplicatedBlockStats(), fs.admin().GetBlockGroupStats()}) {
    RETURN_IF_ERROR(stats);
    const std::array counts = {stats->low_redundancy, stats->corrupt, stats->missing,
                               stats->pending_deletion};
    if (std::ranges::max(counts) == 0) continue;
    return Fail(Code::kIo, "the NameNode counts {} low, corrupt, missing and to be deleted",
                fmt::join(counts, ", "));
  }
  return expected;
}

Result<void> CheckReplicas(ReplicaStore& store, const std::string& pool, const Pieces& pieces) {
  ASSIGN_OR_RETURN(const auto listed, store.List(store.Usage().at(0).disk_id, pool, {}, SIZE_MAX));
  for (const ReplicaInfo& replica : listed) {
    const auto piece = pieces.find(replica.id);
    if (piece != pieces.end() && piece->second.stamp == replica.stamp &&
        replica.state == datanode::ReplicaState::kFinalized) {
      continue;
    }
    return Fail(Code::kIo, "blk_{} is leaked, stale or unfinished, with {} bytes under stamp {}",
                replica.id, replica.length, replica.stamp);
  }
  for (const auto& [id, piece] : pieces) {
    if (const auto holds = store_test::Holds(store, {pool, id, piece.stamp}, piece.bytes); !holds) {
      return Fail(Code::kChecksum, "blk_{} of {}: {}", id, piece.path, holds.message());
    }
  }
  return {};
}

Result<void> CheckNoStrayFiles(const std::string& disk, const Pieces& pieces) {
  std::map<std::string, int> room;
  for (const auto& [id, piece] : pieces) room[fmt::format("blk_{}", id)] = 2;
  for (const auto& [path, size] : store_test::FilesUnder(disk + "/blocks")) {
    const std::string name = std::filesystem::path(path).filename();
    if (room[name.substr(0, name.find('.'))]-- == 0) return Fail(Code::kIo, "{} is leaked", name);
  }
  if (!pieces.empty() || store_test::BytesUnder(disk + "/packs") < kKiB) return {};
  return Fail(Code::kIo, "a pack is leaked");
}

// The DataNode runs on, as a restart would mend some of the faults that are looked for.
Result<void> CheckDisk(const std::string& disk, const std::string& pool, const Pieces& pieces) {
  const TempDir copy;
  try {
    store_test::CopyDisk(disk, copy.path());
  } catch (const std::filesystem::filesystem_error& changed) {
    return Error(Code::kRetryLater, changed.what());
  }
  RETURN_IF_ERROR(CheckNoStrayFiles(copy.path(), pieces));
  ASSIGN_OR_RETURN(const auto store, store_test::OpenStore(LocalDisk(), copy.path()));
  return CheckReplicas(*store, pool, pieces);
}

}  // namespace

Result<void> CheckRedundancy(const MiniCluster& cluster,
                             const std::map<std::string, std::string>& files) {
  ASSIGN_OR_RETURN(PiecesByAddress expected, AskNameNode(cluster.fs(), files));
  ASSIGN_OR_RETURN(const ActiveNameNode active, cluster.fs().admin().FindActive());
  for (const std::string& name : cluster.DaemonsOf("dn")) {
    const Result<void> sound = CheckDisk(cluster.HomeOf(name) + "/disk0", active.pool_id,
                                         expected[cluster.AddressOf(name)]);
    if (!sound) return sound.error().While(name);
  }
  return {};
}

Result<void> AwaitFullRedundancy(const MiniCluster& cluster,
                                 const std::map<std::string, std::string>& files) {
  // Copying the disks is costly.
  constexpr std::chrono::milliseconds kPauseBetweenLooks(200);
  Result<void> verdict;
  const auto has_healed = [&] {
    if (!verdict) std::this_thread::sleep_for(kPauseBetweenLooks);
    verdict = CheckRedundancy(cluster, files);
    return verdict.ok();
  };
  if (Eventually(has_healed)) return {};
  return verdict.error().While("the cluster has not healed");
}

}  // namespace weft::test::chaos
