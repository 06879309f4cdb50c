#include "repair_fixture.h"

#include "namenode/blocks/replica.h"

namespace weft::namenode::test {
namespace {

int NodeNumberAt(const proto::PiecePlace& place) { return std::stoi(place.host_name().substr(4)); }

}  // namespace

using weft::test::Must;

BlockId RepairFixture::Job::row_id() const {
  if (task.has_verify_replica()) return RowIdOf(BlockId(task.verify_replica().block_id()));
  return BlockId(
      (task.has_restore() ? task.restore().block() : task.verify_group().block()).block_id());
}

std::vector<std::pair<int, int>> RepairFixture::Job::targets() const {
  std::vector<std::pair<int, int>> places;
  for (const auto& place : task.restore().targets()) {
    places.emplace_back(place.index(), NodeNumberAt(place));
  }
  return places;
}

RepairFixture::Nodes RepairFixture::Job::sources() const {
  Nodes nodes;
  for (const auto& place : task.restore().sources()) nodes.push_back(NodeNumberAt(place));
  return nodes;
}

RepairFixture::~RepairFixture() {
  nodes_.clear();
  manager_.reset();
}

void RepairFixture::Begin(int nodes) {
  constexpr std::string_view kScanPeriod = "dfs.datanode.scan.period.hours";
  if (!config_.Find(kScanPeriod)) Set(kScanPeriod, "-1");
  for (int i = 0; i < nodes; ++i) nodes_.emplace_back(i);
  Reopen();
}

void RepairFixture::Reopen() {
  Open();
  manager_->RecordCrcsWith([this, &manager = *manager_](const std::vector<LearntCrcs>& learnt) {
    const std::lock_guard lock(recording_);
    for (const LearntCrcs& group : learnt) {
      BlockRow row = RowOf(group.id);
      for (const auto& [index, crc] : group.crcs) row.crcs[index] = crc;
      catalog_.Put(row);
      manager.BlocksChanged({&row.id, 1});
    }
  });
  Activate();
  for (FakeDataNode& node : nodes_) node.Join(*manager_);
  manager_->CatchUp();
}

BlockRow RepairFixture::Held(const BlockLayout& layout, const Nodes& nodes, std::uint64_t length) {
  BlockRow row = NewBlock(layout, length, BlockState::kUnderConstruction);
  for (int position = 0; position < std::ssize(nodes); ++position) {
    if (nodes[position] == kNowhere) continue;
    const int index = layout.policy ? position : 0;
    row.crcs[index] = CrcAt(index);
    nodes_[nodes[position]].Store(row, index, CrcAt(index));
  }
  row.state = BlockState::kComplete;
  catalog_.Put(row);
  manager_->BlocksChanged({&row.id, 1});
  return row;
}

RepairFixture::Nodes RepairFixture::HoldersOf(const BlockRow& row, int index) const {
  Nodes holders;
  for (int i = 0; i < std::ssize(nodes_); ++i) {
    if (nodes_[i].session && nodes_[i].replicas.contains(BlockId(row.id.value() + index))) {
      holders.push_back(i);
    }
  }
  return holders;
}

void RepairFixture::AtOnce(const std::function<void()>& changes) {
  manager_->EnterSafeMode();
  changes();
  manager_->CatchUp();
  Must(manager_->LeaveSafeMode());
}

void RepairFixture::Wait(Duration time, int silent) {
  while (time > Duration()) {
    const Duration step = std::min<Duration>(time, std::chrono::seconds(20));
    time -= step;
    clock_.Advance(step);
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if (nodes_[i].session && i != silent) nodes_[i].Beat();
    }
    manager_->CatchUp();
  }
}

void RepairFixture::Wipe(int node) {
  FakeDataNode& wiped = nodes_[node];
  wiped.Disconnect();
  wiped.replicas.clear();
  wiped.hello.set_uuid(wiped.uuid() + "w");
  wiped.heartbeat.mutable_disks(0)->set_disk_id(wiped.disk_id() + "w");
  wiped.Join(*manager_);
}

void RepairFixture::Decommission(const Nodes& nodes) {
  std::ofstream excluded(dir_ / "excluded");
  for (const int node : nodes) excluded << nodes_[node].hello.ip() << "\n";
  excluded.close();
  Set("dfs.hosts.exclude", dir_ / "excluded");
  Must(manager_->RefreshNodes(config_));
}

void RepairFixture::SetRoom(int node, std::uint64_t bytes) {
  nodes_[node].heartbeat.mutable_disks(0)->set_remaining_bytes(bytes);
  nodes_[node].Beat();
}

void RepairFixture::ReportDamage(const BlockRow& row, int node, int index) {
  proto::FromDataNode message;
  auto& replica = *message.mutable_damaged()->add_replicas();
  replica.set_disk_id(nodes_[node].disk_id());
  replica.set_block_id(row.id.value() + index);
  replica.set_generation_stamp(row.stamp.value());
  Must(nodes_[node].session->Receive(message));
}

std::vector<RepairFixture::Job> RepairFixture::Jobs() {
  manager_->CatchUp();
  std::vector<Job> jobs;
  for (int i = 0; i < std::ssize(nodes_); ++i) {
    if (!nodes_[i].session) continue;
    const auto sent = nodes_[i].link->sent();
    for (const proto::FromNameNode& message : sent) {
      for (const auto id : message.tasks().cancelled_ids()) answered_.emplace(nodes_[i].link, id);
    }
    for (const proto::FromNameNode& message : sent) {
      for (const proto::Task& task : message.tasks().tasks()) {
        if (task.epoch() == epoch_.value() && !answered_.contains({nodes_[i].link, task.id()})) {
          jobs.push_back({.node = i, .task = task});
        }
      }
    }
  }
  return jobs;
}

RepairFixture::Job RepairFixture::OnlyJob() {
  const std::vector<Job> jobs = Jobs();
  if (jobs.size() != 1) throw std::runtime_error(fmt::format("there are {} tasks", jobs.size()));
  return jobs.front();
}

void RepairFixture::Answer(const Job& job, proto::TaskResult result) {
  answered_.emplace(nodes_[job.node].link, job.task.id());
  result.set_id(job.task.id());
  proto::FromDataNode message;
  *message.mutable_task_results()->add_results() = std::move(result);
  Must(nodes_[job.node].session->Receive(message));
}

void RepairFixture::Refuse(const Job& job) {
  proto::TaskResult result;
  result.set_failure("the disk is on fire");
  Answer(job, std::move(result));
}

void RepairFixture::Do(const Job& job) {
  const BlockRow row = RowOf(job.row_id());
  proto::TaskResult result;
  for (const auto& [index, node] : job.targets()) {
    nodes_[node].Store(row, index, CrcAt(index));
    (*result.mutable_crcs())[index] = CrcAt(index);
  }
  Answer(job, std::move(result));
}

int RepairFixture::Heal() {
  constexpr int kMaxRounds = 100;
  int done = 0;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Job> jobs = Jobs();
    const bool deleting = Stats().fs.pending_deletion_blocks() > 0;
    if (jobs.empty() && !deleting) return done;
    for (const Job& job : jobs) Do(job);
    done += static_cast<int>(jobs.size());
    for (FakeDataNode& node : nodes_) {
      if (node.session) node.Obey();
    }
  }
  throw std::runtime_error("repair never comes to an end");
}

}  // namespace weft::namenode::test
