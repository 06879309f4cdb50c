#include "unit/datanode/worker/worker_fixture.h"

#include <filesystem>

#include "ec/policy.h"

namespace weft::datanode {
namespace {

std::string WithAWrongBit(std::string content) {
  AsMutableBytes(content)[content.size() / 2] ^= 1U;
  return content;
}

}  // namespace

void RotStored(const std::string& directory, std::string_view content, std::size_t offset) {
  int found = 0;
  for (const char* folder : {"/blocks", "/packs"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory + folder)) {
      if (!entry.is_regular_file()) continue;
      const std::size_t start = test::Must(ReadWholeFile(LocalDisk(), entry.path())).find(content);
      if (start == std::string::npos) continue;
      const std::array<std::uint8_t, 1> rotten = {
          static_cast<std::uint8_t>(AsBytes(content)[offset] ^ 1U)};
      const auto file = test::Must(LocalDisk().Open(entry.path(), OpenMode::kReadWrite));
      test::Must(file->WriteAt(start + offset, rotten));
      ++found;
    }
  }
  EXPECT_EQ(found, 1);
}

proto::PiecePlace PlaceAt(const hadoop::DatanodeInfo& node, int index) {
  proto::PiecePlace place;
  place.set_index(index);
  place.set_uuid(LinkOf(node));
  place.set_ip(node.id().ip_addr());
  place.set_transfer_port(node.id().xfer_port());
  return place;
}

TestGroup::TestGroup(std::size_t length, const EcPolicy& policy) : ServedBlock(length, policy) {
  facts_.set_block_id(static_cast<std::int64_t>(located().b().block_id()));
  facts_.set_generation_stamp(located().b().generation_stamp());
  facts_.set_length(length);
  facts_.mutable_policy()->set_codec(policy.codec);
  facts_.mutable_policy()->set_data_units(policy.data_units);
  facts_.mutable_policy()->set_parity_units(policy.parity_units);
  facts_.mutable_policy()->set_cell_bytes(policy.cell_bytes);
  for (int index = 0; index < policy.width(); ++index) {
    if (internal_block(index).empty()) continue;
    stored_.push_back(index);
    (*facts_.mutable_crcs())[index] = ec::Crc32c(AsBytes(internal_block(index)));
  }
}

Places TestGroup::SourcesWithout(const std::vector<int>& lost) {
  Places sources;
  for (const int index : stored_) {
    if (std::ranges::count(lost, index) > 0) continue;
    const auto& holder = falsified_.contains(index) ? falsified_.at(index) : node(index);
    sources.push_back(PlaceAt(holder.info(), index));
  }
  return sources;
}

hadoop::ExtendedBlock TestGroup::Piece(int index) const {
  return TestBlock(facts_.block_id() + index, facts_.generation_stamp());
}

void TestGroup::Falsify(int index) {
  falsified_.try_emplace(index, WithAWrongBit(internal_block(index)));
}

void TestGroup::FalsifyAtBirth(int index) {
  Falsify(index);
  (*facts_.mutable_crcs())[index] = ec::Crc32c(AsBytes(WithAWrongBit(internal_block(index))));
}

EcPolicy WithCell(std::string_view built_in_policy, std::uint32_t cell_bytes) {
  EcPolicy policy = *ec::FindBuiltInPolicy(built_in_policy);
  policy.cell_bytes = cell_bytes;
  return policy;
}

proto::PiecePlace WorkerFixture::PlaceOn(int node, int index) const {
  const proto::Hello hello = Heard(node).hello;
  proto::PiecePlace place =
      PlaceAt(NodeAtPort(static_cast<std::uint16_t>(hello.transfer_port())), index);
  place.set_uuid(hello.uuid());
  return place;
}

std::string WorkerFixture::DirectoryOf(int node) const {
  return ConfigOf(node).GetString("dfs.datanode.data.dir", "");
}

std::uint64_t WorkerFixture::Give(int node, proto::Task task) {
  task.set_id(++last_task_id_);
  if (task.epoch() == 0) task.set_epoch(1);
  proto::FromNameNode command;
  *command.mutable_tasks()->add_tasks() = std::move(task);
  Command(node, command);
  return last_task_id_;
}

proto::TaskResult WorkerFixture::Await(int node, std::uint64_t id) const {
  if (!test::Eventually([&] { return Heard(node).results.contains(id); })) {
    throw std::runtime_error("a task was not answered");
  }
  return Heard(node).results.at(id);
}

proto::Task WorkerFixture::RestoreOf(const proto::BlockFacts& facts, const Places& sources,
                                     const Places& targets) {
  proto::Task task;
  proto::RestoreTask& restore = *task.mutable_restore();
  *restore.mutable_block() = facts;
  restore.mutable_sources()->Add(sources.begin(), sources.end());
  restore.mutable_targets()->Add(targets.begin(), targets.end());
  return task;
}

proto::BlockFacts WorkerFixture::FactsOf(std::int64_t id, std::string_view content) {
  proto::BlockFacts facts;
  facts.set_block_id(id);
  facts.set_generation_stamp(1);
  facts.set_length(content.size());
  (*facts.mutable_crcs())[0] = ec::Crc32c(AsBytes(content));
  return facts;
}

std::vector<int> WorkerFixture::IndicesOf(
    const google::protobuf::RepeatedPtrField<proto::PiecePlace>& places) {
  std::vector<int> indices;
  for (const proto::PiecePlace& place : places) indices.push_back(IndexOf(place));
  std::ranges::sort(indices);
  return indices;
}

}  // namespace weft::datanode
