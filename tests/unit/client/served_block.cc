#include "unit/client/served_block.h"

#include "ec/codec.h"
#include "ec/geometry.h"
#include "support/pattern.h"

namespace weft::client {
namespace {

/// Deals the cells out by hand, so as not to lean on the geometry that the reader uses.
std::vector<std::string> Stripe(std::string_view data, const EcPolicy& policy) {
  std::vector<std::string> blocks(policy.data_units);
  for (std::size_t cell = 0; cell * policy.cell_bytes < data.size(); ++cell) {
    blocks[cell % blocks.size()] += data.substr(cell * policy.cell_bytes, policy.cell_bytes);
  }
  const std::size_t height = blocks[0].size();
  std::vector<std::string> padded = blocks;
  std::vector<const std::uint8_t*> sources;
  for (std::string& block : padded) {
    block.resize(height);
    sources.push_back(AsBytes(block).data());
  }
  blocks.resize(policy.width(), std::string(height, '\0'));
  std::vector<std::uint8_t*> parity;
  for (std::string& block : std::span(blocks).last(policy.parity_units)) {
    parity.push_back(AsMutableBytes(block).data());
  }
  test::Must(ec::Coder::ForEncoding(policy)).Apply(sources, parity, height);
  return blocks;
}

}  // namespace

ServedBlock::ServedBlock(std::size_t length) : data_(test::Pattern(length)) {
  for (int i = 0; i < 3; ++i) nodes_.emplace_back(data_);
  Locate(77);
}

ServedBlock::ServedBlock(std::size_t length, const EcPolicy& policy)
    : data_(test::Pattern(length)), policy_(policy), internal_blocks_(Stripe(data_, policy)) {
  for (const std::string& block : internal_blocks_) {
    located_.mutable_block_indices()->push_back(static_cast<char>(nodes_.size()));
    nodes_.emplace_back(block);
  }
  Locate(-32);
}

void ServedBlock::Locate(std::int64_t id) {
  hadoop::ExtendedBlock& block = *located_.mutable_b();
  block.set_pool_id("pool");
  block.set_block_id(id);
  block.set_generation_stamp(5);
  block.set_num_bytes(data_.size());
  for (const FakeDataNode& each : nodes_) *located_.add_locs() = each.info();
  SetPatience(60'000, 60'000);
}

void ServedBlock::SetPatience(int slow_threshold, int socket_timeout) {
  Config config;
  test::Must(config.Set("weft.client.read.slow-threshold", std::to_string(slow_threshold)));
  test::Must(config.Set("dfs.client.socket-timeout", std::to_string(socket_timeout)));
  context_ = test::Must(MakeTransferContext(config, "test"));
}

ReadOptions ServedBlock::Options(bool stream_ahead) {
  const auto note = [this](const hadoop::ExtendedBlock& block, const hadoop::DatanodeInfo& holder) {
    int index = 0;
    while (nodes_.at(index).info().id().xfer_port() != holder.id().xfer_port()) ++index;
    EXPECT_EQ(block.block_id() - located_.b().block_id(), internal_blocks_.empty() ? 0 : index);
    reports_.push_back(index);
  };
  return {.stream_ahead = stream_ahead, .on_corruption = note};
}

std::unique_ptr<BlockReader> ServedBlock::Replicas(bool stream_ahead) {
  return MakeReplicaReader(context_, located_, Options(stream_ahead));
}

std::unique_ptr<GroupReader> ServedBlock::Group(bool stream_ahead) {
  return test::Must(MakeGroupReader(context_, located_, policy_, Options(stream_ahead)));
}

testing::AssertionResult ServedBlock::Gives(BlockReader& reader, std::size_t offset,
                                            std::size_t length, std::size_t step) const {
  for (const std::size_t end = offset + length; offset < end;) {
    std::string bytes(std::min(step, end - offset), '?');
    const Result<void> read = reader.Read(offset, AsMutableBytes(bytes));
    if (!read) return test::IsOk(read);
    if (bytes != std::string_view(data_).substr(offset, bytes.size())) {
      return testing::AssertionFailure() << bytes.size() << " bytes at " << offset << " are wrong";
    }
    offset += bytes.size();
  }
  return testing::AssertionSuccess();
}

Result<void> ServedBlock::ReadAll(BlockReader& reader) const {
  std::vector<std::uint8_t> bytes(data_.size());
  return reader.Read(0, bytes);
}

std::uint64_t ServedBlock::bytes_requested() const {
  std::uint64_t total = 0;
  for (const FakeDataNode& each : nodes_) total += each.bytes_requested();
  return total;
}

}  // namespace weft::client
