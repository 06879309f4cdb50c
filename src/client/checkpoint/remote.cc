#include "client/checkpoint/remote.h"

#include <algorithm>
#include <future>
#include <thread>

#include "common/host.h"
#include "common/log.h"
#include "ec/checksum.h"
#include "wire/ipc_client.h"

namespace weft::client {
namespace {

constexpr std::chrono::seconds kOfferPatience(3);
constexpr std::chrono::seconds kChunkPatience(20);
// The NameNode reads through its tables first, perhaps after doing so for others.
constexpr std::chrono::minutes kManifestPatience(60);
constexpr std::chrono::milliseconds kLongestPollPause(200);

wire::IpcClient::Options CheckpointCallOptions(const Address& name_node, Duration patience) {
  return {.server = name_node,
          .protocol = std::string(kCheckpointProtocol),
          .user = HadoopUserName(),
          .connect_timeout = patience,
          .call_timeout = patience};
}

proto::CheckpointRequest RequestOfCluster(const std::string& cluster_id) {
  proto::CheckpointRequest request;
  request.set_version(kCheckpointVersion);
  if (!cluster_id.empty()) request.set_cluster_id(cluster_id);
  return request;
}

class RemoteCheckpoint final : public Checkpoint {
 public:
  RemoteCheckpoint(const Address& name_node, const std::string& cluster_id)
      : server_(CheckpointCallOptions(name_node, kChunkPatience)),
        request_(RequestOfCluster(cluster_id)) {}

  // A session that is not closed expires.
  ~RemoteCheckpoint() override {
    if (request_.has_session_id() && answering_) std::ignore = Call("close", session_);
  }

  Result<void> Open(const KeepGoing& keep_going) {
    RETURN_IF_ERROR(Call("open", session_));
    request_.set_session_id(session_.id());
    const Instant deadline = SystemClock().Now() + kManifestPatience;
    for (std::chrono::milliseconds pause(2); !session_.has_manifest();
         pause = std::min(2 * pause, kLongestPollPause)) {
      if (keep_going) RETURN_IF_ERROR(keep_going());
      if (SystemClock().Now() > deadline) {
        return Fail(Code::kTimeout, "{} took no checkpoint in {} minutes",
                    server_.server().ToString(), kManifestPatience.count());
      }
      std::this_thread::sleep_for(pause);
      RETURN_IF_ERROR(Call("poll", session_));
    }
    return CheckManifest(manifest());
  }

  const proto::CheckpointManifest& manifest() const override { return session_.manifest(); }

  Result<std::string> ReadChunk(int file, std::uint64_t offset) override {
    request_.set_file(file);
    request_.set_offset(offset);
    proto::CheckpointChunk chunk;
    RETURN_IF_ERROR(Call("read", chunk));
    if (chunk.data().size() != ChunkBytesAt(manifest().files(file), offset) ||
        ec::Crc32c(AsBytes(chunk.data())) != chunk.crc32c()) {
      return Fail(Code::kChecksum, "{} arrived damaged from {}, at offset {}",
                  manifest().files(file).name(), server_.server().ToString(), offset);
    }
    return std::move(*chunk.mutable_data());
  }

 private:
  Result<void> Call(std::string_view method, google::protobuf::MessageLite& response) {
    const Result<void> called = server_.Call(method, request_, response);
    if (called) return {};
    const Code code = called.error().code();
    answering_ = code != Code::kUnreachable && code != Code::kTimeout;
    return called.error().While("copying the checkpoint of " + server_.server().ToString());
  }

  wire::IpcClient server_;
  proto::CheckpointRequest request_;
  proto::CheckpointSession session_;
  bool answering_ = true;
};

Result<void> CheckLeadsOn(const proto::CheckpointOrigin& offered,
                          const proto::CheckpointOrigin& held) {
  if (!SameNamespace(offered, held)) {
    return Fail(Code::kInvalidArgument, "it holds block pool {}, not {}", offered.pool_id(),
                held.pool_id());
  }
  if (PositionOf(offered) > PositionOf(held)) return {};
  return Fail(Code::kRetryLater, "it is at txid {}, and not ahead", offered.txid());
}

// Under a code that all share, if there is one.
Error NoOfferWillDo(std::span<const CheckpointOffer> offers) {
  if (offers.empty()) return Fail(Code::kInvalidArgument, "there is no NameNode to copy from");
  Code code = offers.front().origin.error().code();
  std::vector<std::string> reasons;
  for (const auto& [name_node, origin] : offers) {
    if (origin.error().code() != code) code = Code::kRetryLater;
    reasons.push_back(origin.error().While(name_node.ToString()).message());
  }
  return Fail(code, "no NameNode offers a checkpoint: {}", fmt::join(reasons, "; "));
}

Result<const CheckpointOffer*> MostAdvancedOffer(std::span<const CheckpointOffer> offers) {
  const CheckpointOffer* best = nullptr;
  for (const CheckpointOffer& offer : offers) {
    if (!offer.origin) continue;
    if (best != nullptr && !SameNamespace(*best->origin, *offer.origin)) {
      return Fail(Code::kInvalidArgument,
                  "{} and {} hold different namespaces, of clusters {} and {}; stop the stale one",
                  best->name_node.ToString(), offer.name_node.ToString(),
                  best->origin->cluster_id(), offer.origin->cluster_id());
    }
    if (best == nullptr || PositionOf(*offer.origin) > PositionOf(*best->origin)) best = &offer;
  }
  if (best == nullptr) return NoOfferWillDo(offers);
  return best;
}

}  // namespace

std::vector<CheckpointOffer> AskForOffers(std::span<const Address> name_nodes,
                                          const std::string& cluster_id) {
  const auto ask = [&cluster_id](const Address& name_node) -> Result<proto::CheckpointOrigin> {
    wire::IpcClient server(CheckpointCallOptions(name_node, kOfferPatience));
    proto::CheckpointOrigin origin;
    RETURN_IF_ERROR(server.Call("describe", RequestOfCluster(cluster_id), origin));
    return origin;
  };
  std::vector<std::future<Result<proto::CheckpointOrigin>>> answers;
  answers.reserve(name_nodes.size());
  for (const Address& name_node : name_nodes) {
    answers.push_back(std::async(std::launch::async, ask, name_node));
  }
  std::vector<CheckpointOffer> offers;
  offers.reserve(name_nodes.size());
  for (std::size_t i = 0; i < name_nodes.size(); ++i) {
    offers.push_back({.name_node = name_nodes[i], .origin = answers[i].get()});
  }
  return offers;
}

Result<std::unique_ptr<Checkpoint>> OpenMostAdvanced(
    std::span<const Address> name_nodes, const std::optional<proto::CheckpointOrigin>& held,
    const KeepGoing& keep_going) {
  std::vector<CheckpointOffer> offers = AskForOffers(name_nodes, held ? held->cluster_id() : "");
  for (CheckpointOffer& offer : offers) {
    if (!offer.origin || !held) continue;
    if (const auto leads = CheckLeadsOn(*offer.origin, *held); !leads) offer.origin = leads.error();
  }
  ASSIGN_OR_RETURN(const CheckpointOffer* best, MostAdvancedOffer(offers));
  for (const auto& [name_node, origin] : offers) {
    if (origin) continue;
    LogWarning("copying from {}, and passing over {}", best->name_node.ToString(),
               origin.error().While(name_node.ToString()).message());
  }

  auto checkpoint = std::make_unique<RemoteCheckpoint>(best->name_node, best->origin->cluster_id());
  RETURN_IF_ERROR(checkpoint->Open(keep_going));
  // It may have been restarted on other data since it made its offer.
  if (held) RETURN_IF_ERROR(CheckLeadsOn(checkpoint->manifest().origin(), *held));
  return checkpoint;
}

}  // namespace weft::client
