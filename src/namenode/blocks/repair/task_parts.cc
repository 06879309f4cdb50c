#include "namenode/blocks/repair/task_parts.h"

namespace weft::namenode {

BlockCrcs UnrecordedCrcs(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  std::vector<ReplicaHolder> witnesses;
  for (const ReplicaHolder& holder : holders) {
    if (!row.crcs.contains(ReplicaIndexOf(holder.replica.id)) &&
        JudgeReplica(row, holder.replica) == ReplicaVerdict::kGood) {
      witnesses.push_back(holder);
    }
  }
  return AgreedCrcs(witnesses);
}

proto::BlockFacts FactsOf(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  proto::BlockFacts facts;
  facts.set_block_id(row.id.value());
  facts.set_generation_stamp(row.stamp.value());
  facts.set_length(row.length);
  if (const std::optional<EcPolicy>& policy = row.layout.policy) {
    proto::BlockFacts::Policy& named = *facts.mutable_policy();
    named.set_codec(policy->codec);
    named.set_data_units(policy->data_units);
    named.set_parity_units(policy->parity_units);
    named.set_cell_bytes(policy->cell_bytes);
  }
  BlockCrcs crcs = UnrecordedCrcs(row, holders);
  crcs.insert(row.crcs.begin(), row.crcs.end());
  for (const auto& [index, crc] : crcs) (*facts.mutable_crcs())[index] = crc;
  return facts;
}

proto::PiecePlace PlaceOf(const RosterNode& node, const std::string& disk_id, int index) {
  proto::PiecePlace place;
  place.set_index(index);
  place.set_uuid(node.hello.uuid());
  place.set_ip(node.hello.ip());
  place.set_host_name(node.hello.host_name());
  place.set_transfer_port(node.hello.transfer_port());
  place.set_disk_id(disk_id);
  if (const RosterDisk* disk = node.FindDisk(disk_id)) {
    place.set_storage_type(disk->usage.storage_type());
  }
  return place;
}

proto::PiecePlace PlaceOf(const ReplicaHolder& holder) {
  return PlaceOf(*holder.node, holder.disk->usage.disk_id(), ReplicaIndexOf(holder.replica.id));
}

}  // namespace weft::namenode
