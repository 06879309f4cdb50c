#include <set>

#include "client/read/file_blocks.h"
#include "client/read/survey.h"
#include "client/session.h"
#include "client/striping.h"
#include "weft/admin.h"
#include "weft/http.pb.h"

namespace weft {
namespace {

// Where Hadoop has a message, it is that one.
Result<void> VerifyLocatedGroup(client::TransferContext& context, const hadoop::LocatedBlock& group,
                                const EcPolicy& policy) {
  RETURN_IF_ERROR(client::CheckGroup(group, policy));
  std::set<int> held;
  for (int i = 0; i < group.locs_size(); ++i) held.insert(client::IndexAt(group, i));
  for (int index = 0; index < policy.width(); ++index) {
    if (!held.contains(index) && ec::InternalBlockBytes(policy, group.b().num_bytes(), index) > 0) {
      return Fail(Code::kBlockMissing, "Block group is under-erasure-coded.");
    }
  }
  ASSIGN_OR_RETURN(const client::Survey survey, client::SurveyGroup(context, group, policy));
  for (const Result<std::uint32_t>& crc : survey.crcs) RETURN_IF_ERROR(crc);
  std::map<int, std::uint32_t> expected = survey.parity;
  for (int i = 0; i < group.locs_size(); ++i) {
    // A further copy of a data block must equal the first.
    if (*survey.crcs[i] !=
        expected.emplace(client::IndexAt(group, i), *survey.crcs[i]).first->second) {
      return Fail(Code::kChecksum, "EC compute result not match.");
    }
  }
  return {};
}

}  // namespace

Result<void> Admin::VerifyBlockGroup(std::string_view path, const BlockLocation& group) const {
  ASSIGN_OR_RETURN(const std::string absolute, session_->Resolve(path));
  ASSIGN_OR_RETURN(const auto located, client::LocateBlocks(*session_, absolute, group.offset, 1));
  ASSIGN_OR_RETURN(const std::optional<EcPolicy> policy, client::PolicyOf(located));
  if (!policy || located.blocks().empty() ||
      located.blocks(0).b().block_id() != static_cast<std::uint64_t>(group.block_id)) {
    return Fail(Code::kNotFound, "{} has no block group blk_{} at byte {}", absolute,
                group.block_id, group.offset);
  }
  return VerifyLocatedGroup(*session_->transfer, located.blocks(0), *policy);
}

Result<ActiveNameNode> Admin::FindActive() const {
  // Only the active answers this, so the next call starts with it.
  RETURN_IF_ERROR(namenode_->Msync());
  const auto endpoint = namenode_->Call<proto::HttpEndpoint>("weftHttpEndpoint", hadoop::Empty(),
                                                             client::CallKind::kRepeatable);
  const Address rpc = namenode_->believed_active();
  ActiveNameNode active{.address = rpc.ToString()};
  if (!endpoint && endpoint.error().code() == Code::kNoSuchMethod) return active;
  RETURN_IF_ERROR(endpoint);
  active.http_address = Address{.host = endpoint->has_host() ? endpoint->host() : rpc.host,
                                .port = static_cast<std::uint16_t>(endpoint->port())}
                            .ToString();
  active.pool_id = endpoint->pool_id();
  return active;
}

}  // namespace weft
