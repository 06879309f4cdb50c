// Opening a file whose writer is getting past a failed DataNode.

#include "hadoop/client_datanode.pb.h"
#include "support/results.h"
#include "unit/client/fake_name_node.h"
#include "wire/convert.h"

namespace weft::client {
namespace {

class GrowingFile : public testing::Test {
 protected:
  /// How the holder of the one block answers for its length.
  enum class Holder : std::uint8_t { kSilent, kFailing, kSound };
  struct Look {
    std::uint64_t block_id = 0;
    Holder holder = Holder::kSound;
  };
  static constexpr std::uint64_t kFlushedBytes = 77;

  /// The NameNode tells of `looks` in turn, and then keeps to the last.
  Result<std::uint64_t> LengthAfter(std::vector<Look> looks) {
    looks_ = std::move(looks);
    const auto server = test::Must(
        wire::IpcServer::Start({.address = {"127.0.0.1", 0}}, {AsNameNode(), AsDataNode()}));
    port_ = server->port();
    const FileSystem fs =
        ConnectTo({{"127.0.0.1", port_}},
                  {{"dfs.client.socket-timeout", "300"}, {"dfs.client.retry.window.base", "200"}});
    const auto stream = fs.Open("/f");
    if (!stream) return stream.error();
    return (*stream)->length();
  }

 private:
  wire::IpcProtocol AsNameNode() {
    wire::IpcProtocol protocol(wire::kClientProtocol);
    protocol.Serve<hadoop::GetBlockLocationsRequest, hadoop::GetBlockLocationsResponse>(
        "getBlockLocations", [this](const auto& /*caller*/, const auto& /*request*/) {
          hadoop::GetBlockLocationsResponse response;
          hadoop::LocatedBlocks& located = *response.mutable_locations();
          located.set_file_length(0);
          located.set_under_construction(true);
          located.set_is_last_block_complete(false);
          *located.mutable_last_block() = Located(looks_[std::min(looked_++, looks_.size() - 1)]);
          return response;
        });
    return protocol;
  }

  // The block's stamp tells it how to answer.
  static wire::IpcProtocol AsDataNode() {
    using Response = hadoop::GetReplicaVisibleLengthResponse;
    wire::IpcProtocol protocol(wire::kClientDatanodeProtocol);
    protocol.ServeLater<hadoop::GetReplicaVisibleLengthRequest, Response>(
        "getReplicaVisibleLength",
        [kept = std::make_shared<std::vector<wire::Reply<Response>>>(),
         mutex = std::make_shared<std::mutex>()](const auto& request, const auto& reply) {
          const auto holder = static_cast<Holder>(request.block().generation_stamp());
          if (holder == Holder::kFailing) return reply(Error(Code::kIo, "its disk is broken"));
          Response response;
          response.set_length(kFlushedBytes);
          if (holder == Holder::kSound) return reply(response);
          const std::scoped_lock lock(*mutex);
          kept->push_back(reply);
        });
    return protocol;
  }

  hadoop::LocatedBlock Located(const Look& look) const {
    hadoop::LocatedBlock block;
    block.mutable_b()->set_pool_id("BP-1");
    block.mutable_b()->set_block_id(look.block_id);
    block.mutable_b()->set_generation_stamp(static_cast<std::uint64_t>(look.holder));
    block.set_offset(0);
    block.set_corrupt(false);
    *block.mutable_block_token() = wire::EmptyToken();
    hadoop::DatanodeId& id = *block.add_locs()->mutable_id();
    id.set_ip_addr("127.0.0.1");
    id.set_host_name(id.ip_addr());
    id.set_datanode_uuid("dn");
    id.set_xfer_port(port_);
    id.set_info_port(port_);
    id.set_ipc_port(port_);
    return block;
  }

  std::vector<Look> looks_;
  std::atomic<std::size_t> looked_ = 0;
  std::atomic<std::uint16_t> port_ = 0;
};

TEST_F(GrowingFile, ASilentHolderIsWaitedOutThoughOneTimeoutOutlastsTheRetryWindow) {
  const Look silent{1, Holder::kSilent};
  EXPECT_EQ(test::Must(LengthAfter({silent, silent, {1, Holder::kSound}})), kFlushedBytes);
}

TEST_F(GrowingFile, ABlockThatItsWriterAbandonsIsNotTakenForAReplacedFile) {
  EXPECT_EQ(test::Must(LengthAfter({{1, Holder::kFailing}, {2, Holder::kSound}})), kFlushedBytes);
}

TEST_F(GrowingFile, BlocksThatKeepChangingEndInAnError) {
  std::vector<Look> looks(20, {.holder = Holder::kFailing});
  for (std::size_t i = 0; i < looks.size(); ++i) looks[i].block_id = i;
  EXPECT_FAILS(LengthAfter(looks), Code::kNotFound, "replaced");
}

}  // namespace
}  // namespace weft::client
