#include "cluster/ha_calls.h"

#include <set>

#include "cli/haadmin/targets.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/ha_service.pb.h"
#include "support/eventually.h"
#include "wire/ha_protocols.h"
#include "wire/ipc.h"

namespace weft::test {
namespace {

// Longer than a NameNode parks a call.
constexpr auto kOperatorPatience = std::chrono::seconds(30);

template <typename Response>
Result<Response> AskNameNode(const MiniCluster& cluster, const std::string& namenode,
                             std::string_view protocol, std::string_view method,
                             const google::protobuf::MessageLite& request) {
  Response response;
  RETURN_IF_ERROR(
      cluster.local().Call(namenode, protocol, method, request, response, kOperatorPatience));
  return response;
}

}  // namespace

Result<void> TransitionTo(std::string_view role, const MiniCluster& cluster,
                          const std::string& namenode) {
  hadoop::HaTransitionRequest request;
  request.mutable_origin()->set_source(hadoop::HaTransitionRequest::BY_USER);
  RETURN_IF_ERROR(AskNameNode<hadoop::Empty>(cluster, namenode, wire::kHaServiceProtocol,
                                             fmt::format("transitionTo{}", role), request));
  return {};
}

Result<proto::JournalNodeList> JournalMembers(const MiniCluster& cluster,
                                              const std::string& active) {
  return AskNameNode<proto::JournalNodeList>(cluster, active, wire::kWeftHaProtocol,
                                             "listJournalNodes", cli::CurrentHaRequest());
}

Result<void> ChangeJournal(std::string_view method, const MiniCluster& cluster,
                           const std::string& journalnode) {
  proto::JournalNodeRequest request;
  *request.mutable_request() = cli::CurrentHaRequest();
  request.set_address(cluster.AddressOf(journalnode));
  RETURN_IF_ERROR(AskNameNode<proto::HaDone>(cluster, cluster.Active(), wire::kWeftHaProtocol,
                                             method, request));
  return {};
}

bool VotesAndHolds(const MiniCluster& cluster, const std::string& active,
                   const std::string& journalnode, std::uint64_t txid) {
  const auto list = JournalMembers(cluster, active);
  const std::string address = cluster.AddressOf(journalnode);
  return list && std::ranges::any_of(list->members(), [&](const auto& member) {
           return member.address() == address && member.votes() && member.fault().empty() &&
                  member.synced_txid() >= txid;
         });
}

Result<bool> ExistsOn(const MiniCluster& cluster, const std::string& namenode,
                      const std::string& path) {
  hadoop::PathRequest request;
  request.set_src(path);
  ASSIGN_OR_RETURN(const auto status,
                   AskNameNode<hadoop::FileStatusResponse>(cluster, namenode, wire::kClientProtocol,
                                                           "getFileInfo", request));
  return status.has_fs();
}

Result<void> AwaitEqualDigests(const MiniCluster& cluster) {
  std::set<std::string> digests;
  std::vector<std::string> answers;
  const bool level = Eventually([&] {
    std::set<std::uint64_t> txids;
    digests.clear();
    answers.clear();
    for (const std::string& name : cluster.DaemonsOf("nn")) {
      if (!cluster.Runs(name)) continue;
      const auto answer = AskNameNode<proto::NamespaceDigest>(cluster, name, wire::kWeftHaProtocol,
                                                              "getDigest", cli::CurrentHaRequest());
      if (!answer) {
        answers.push_back(fmt::format("{}: {}", name, answer.error().message()));
        return false;
      }
      answers.push_back(fmt::format("{}: {} at {}", name, answer->digest(), answer->txid()));
      txids.insert(answer->txid());
      digests.insert(answer->digest());
    }
    return txids.size() == 1;
  });
  if (level && digests.size() == 1) return {};
  return Fail(Code::kIo, "the NameNodes differ: {}", fmt::join(answers, "; "));
}

}  // namespace weft::test
