#include "rewriting_fixture.h"

#include "namenode/server/upgrade_calls.h"
#include "wire/convert.h"

namespace weft::namenode::test {

std::vector<proto::Task> RewritingFixture::TasksOf(const FakeDataNode& node,
                                                   proto::Task::KindCase kind) {
  std::vector<proto::Task> tasks;
  for (const proto::FromNameNode& message : node.link->sent()) {
    for (const proto::Task& task : message.tasks().tasks()) {
      if (task.kind_case() == kind) tasks.push_back(task);
    }
  }
  return tasks;
}

// A settled replica's CRC is its length.
proto::TaskResult RewritingFixture::CarryOut(FakeDataNode& node, const proto::Task& task) const {
  proto::TaskResult result;
  result.set_id(task.id());
  if (task.has_settle() && unable_to_settle_.contains(node.uuid())) {
    result.set_failure("its disk is broken");
  } else if (task.has_settle() && rotten_.contains(node.uuid()) && !task.settle().keep_damage()) {
    result.set_failure("it has rotted");
    result.add_damaged();
  } else if (task.has_settle()) {
    const proto::SettleTask& settle = task.settle();
    const BlockId id(settle.has_copy_id() ? settle.copy_id() : settle.block_id());
    node.Change(
        Finalized(id, GenerationStamp(settle.recovery_stamp()), settle.length(), settle.length()));
  } else if (const auto held = node.replicas.find(BlockId(task.fence().block_id()));
             held != node.replicas.end() &&
             held->second.generation_stamp() >= task.fence().generation_stamp()) {
    proto::TaskResult::Replica& replica = *result.mutable_replica();
    replica.set_generation_stamp(held->second.generation_stamp());
    replica.set_length(held->second.length());
    replica.set_finalized(held->second.state() == proto::ReportedReplica::FINALIZED);
  }
  return result;
}

void RewritingFixture::Serve(Rounds rounds) {
  for (FakeDataNode& node : nodes_) {
    if (!node.session || frozen_.contains(node.uuid())) continue;
    for (const auto kind : {proto::Task::kFence, proto::Task::kSettle}) {
      if (kind == proto::Task::kSettle && rounds == Rounds::kFencing) continue;
      for (const proto::Task& task : TasksOf(node, kind)) {
        if (!answered_.emplace(node.link, task.id()).second) continue;
        proto::FromDataNode message;
        *message.mutable_task_results()->add_results() = CarryOut(node, task);
        Must(node.session->Receive(message));
      }
    }
  }
}

bool RewritingFixture::ServeUntil(const std::function<bool()>& condition, Duration step) {
  return Eventually([&] {
    Serve();
    if (condition()) return true;
    clock_.Advance(step);
    for (const FakeDataNode& node : nodes_) {
      if (node.session && step > Duration::zero()) node.Beat();
    }
    return false;
  });
}

OpenFile RewritingFixture::Writing(const std::string& path,
                                   const std::vector<std::uint64_t>& lengths) {
  OpenFile file = Must(Create(path));
  Must(AddBlock(file));
  for (std::size_t i = 0; i < lengths.size(); ++i) Hold(nodes_[i], file, lengths[i]);
  return file;
}

void RewritingFixture::Hold(FakeDataNode& node, const OpenFile& file, std::uint64_t length) {
  const auto& holders = file.last->locs();
  const auto position =
      std::ranges::find(holders, node.uuid(),
                        [](const auto& holder) { return holder.id().datanode_uuid(); }) -
      holders.begin();
  const auto id = static_cast<std::int64_t>(file.last->b().block_id());
  proto::ReportedReplica replica =
      Finalized(BlockId(id + (file.policy ? position : 0)),
                GenerationStamp(file.last->b().generation_stamp()), length);
  replica.set_state(proto::ReportedReplica::BEING_WRITTEN);
  node.Change(replica);
}

void RewritingFixture::MakeStriped(const std::string& directory) {
  hadoop::PolicyNameRequest enable;
  enable.set_ec_policy_name("XOR-2-1-1024k");
  Must(Call("enableErasureCodingPolicy", enable));
  Must(Mkdirs(directory));
  hadoop::SetErasureCodingPolicyRequest set;
  set.set_src(directory);
  set.set_ec_policy_name(enable.ec_policy_name());
  Must(Call("setErasureCodingPolicy", set));
}

hadoop::AppendRequest RewritingFixture::AppendOf(const std::string& path, std::uint32_t flags) {
  hadoop::AppendRequest request;
  request.set_src(path);
  request.set_client_name(client_);
  request.set_flag(flags);
  return request;
}

Result<OpenFile> RewritingFixture::Append(const std::string& path, std::uint32_t flags) {
  ASSIGN_OR_RETURN(const auto response,
                   Served<hadoop::AppendResponse>(Begin("append", AppendOf(path, flags))));
  OpenFile file{.path = path, .id = response.stat().file_id()};
  if (response.stat().has_ec_policy()) {
    file.policy = Must(wire::FromWire(response.stat().ec_policy()));
  }
  if (response.has_block()) file.last = response.block();
  return file;
}

PendingCall RewritingFixture::BeginRecovery(const std::string& path) {
  hadoop::RecoverLeaseRequest request;
  request.set_src(path);
  request.set_client_name(client_);
  return Begin("recoverLease", request);
}

PendingCall RewritingFixture::BeginTruncate(const std::string& path, std::uint64_t length) {
  hadoop::TruncateRequest request;
  request.set_src(path);
  request.set_new_length(length);
  request.set_client_name(client_);
  return Begin("truncate", request);
}

Result<bool> RewritingFixture::Truncate(const std::string& path, std::uint64_t length) {
  ASSIGN_OR_RETURN(const auto response, Served(BeginTruncate(path, length)));
  return response.result();
}

Result<hadoop::Empty> RewritingFixture::Concat(const std::string& target, const Names& sources) {
  hadoop::ConcatRequest request;
  request.set_trg(target);
  for (const std::string& source : sources) request.add_srcs(source);
  return Call("concat", request);
}

Result<bool> RewritingFixture::SetReplication(const std::string& path, int replication) {
  hadoop::SetReplicationRequest request;
  request.set_src(path);
  request.set_replication(replication);
  return Ask("setReplication", request);
}

void RewritingFixture::Upgrade(hadoop::RollingUpgradeRequest::Action action) {
  if (protocol_->Find("rollingUpgrade") == nullptr) ServeUpgrades(*names_, *protocol_);
  hadoop::RollingUpgradeRequest request;
  request.set_action(action);
  Must(Call<hadoop::RollingUpgradeResponse>("rollingUpgrade", request));
}

BlockRow RewritingFixture::LastRow(const std::string& path) {
  const BlockId id(static_cast<std::int64_t>(Must(Locate(path)).last_block().b().block_id()));
  return Must(Catalog(names_->store().latest()).FindBlock(id)).value();
}

std::vector<std::uint64_t> RewritingFixture::BlockLengths(const std::string& path) {
  const hadoop::LocatedBlocks located = Must(Locate(path));
  std::vector<std::uint64_t> lengths;
  std::uint64_t end = 0;
  for (const hadoop::LocatedBlock& block : located.blocks()) {
    EXPECT_EQ(block.offset(), end);
    end += lengths.emplace_back(block.b().num_bytes());
  }
  EXPECT_EQ(Stat(path).length(), end);
  return lengths;
}

}  // namespace weft::namenode::test
