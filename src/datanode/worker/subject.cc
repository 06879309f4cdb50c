#include "datanode/worker/subject.h"

#include <algorithm>

#include "client/striping.h"
#include "client/transfer_context.h"
#include "common/log.h"

namespace weft::datanode {
namespace {

// Saturates, so that a huge count cannot wrap round to a valid one.
int UnitsOf(std::uint32_t sent) {
  return static_cast<int>(std::min<std::uint32_t>(sent, ec::kMaxWidth + 1));
}

}  // namespace

Result<Subject> Subject::From(const std::string& pool, const proto::BlockFacts& facts) {
  Subject subject;
  subject.block_.set_pool_id(pool);
  subject.block_.set_block_id(facts.block_id());
  subject.block_.set_generation_stamp(facts.generation_stamp());
  subject.block_.set_num_bytes(facts.length());
  subject.policy_ = {.data_units = 1, .cell_bytes = 1};
  if (facts.has_policy()) {
    subject.policy_ = {.codec = facts.policy().codec(),
                       .data_units = UnitsOf(facts.policy().data_units()),
                       .parity_units = UnitsOf(facts.policy().parity_units()),
                       .cell_bytes = facts.policy().cell_bytes()};
    RETURN_IF_ERROR(ec::ValidatePolicy(subject.policy_));
  }
  const BlockId id(facts.block_id());
  if (subject.striped() != ec::IsStriped(id) || (subject.striped() && ec::IndexInGroup(id) != 0)) {
    return Fail(Code::kInvalidArgument, "{} is not the id of a {}", id,
                subject.striped() ? "group" : "replicated block");
  }
  for (const auto& [index, crc] : facts.crcs()) subject.crcs_[UnitsOf(index)] = crc;
  return subject;
}

Result<Places> Subject::Checked(
    const google::protobuf::RepeatedPtrField<proto::PiecePlace>& places) const {
  for (const proto::PiecePlace& place : places) {
    const int index = UnitsOf(place.index());
    if (index >= policy_.width() || (striped() && PieceBytes(index) == 0)) {
      return Fail(Code::kInvalidArgument, "{} stores nothing at index {}",
                  client::BlockName(block_), place.index());
    }
  }
  return Places(places.begin(), places.begin() + std::min(places.size(), kMaxPlaces));
}

hadoop::ExtendedBlock Subject::Piece(int index) const {
  return striped() ? client::InternalBlock(policy_, block_, index) : block_;
}

std::uint64_t Subject::PieceBytes(int index) const {
  return ec::InternalBlockBytes(policy_, block_.num_bytes(), index);
}

std::optional<std::uint32_t> Subject::RecordedCrc(int index) const {
  if (PieceBytes(index) == 0) return 0;
  const auto found = crcs_.find(index);
  if (found == crcs_.end()) return std::nullopt;
  return found->second;
}

bool HasIndex(const Places& places, int index) {
  return std::ranges::find(places, index, IndexOf) != places.end();
}

bool Includes(const Places& places, const proto::PiecePlace& place) {
  return std::ranges::any_of(places, [&](const proto::PiecePlace& other) {
    return other.index() == place.index() && other.uuid() == place.uuid();
  });
}

hadoop::DatanodeInfo NodeAt(const proto::PiecePlace& place) {
  hadoop::DatanodeInfo node;
  hadoop::DatanodeId& id = *node.mutable_id();
  id.set_datanode_uuid(place.uuid());
  id.set_ip_addr(place.ip());
  id.set_host_name(place.host_name());
  id.set_xfer_port(place.transfer_port());
  return node;
}

void Culprits::Add(const Subject& subject, const proto::PiecePlace& place, const Error& cause) {
  const bool is_damaged = cause.code() == Code::kChecksum;
  Places& named = is_damaged ? damaged : unreachable;
  if (Includes(named, place)) return;
  named.push_back(place);
  LogWarning("{} on {}:{} {}: {}", client::BlockName(subject.Piece(IndexOf(place))), place.ip(),
             place.transfer_port(), is_damaged ? "is damaged" : "failed a repair", cause.message());
}

void Culprits::CopyTo(proto::TaskResult& result) const {
  for (const proto::PiecePlace& place : damaged) *result.add_damaged() = place;
  for (const proto::PiecePlace& place : unreachable) *result.add_unreachable() = place;
}

}  // namespace weft::datanode
