#include "namenode/checkpoint/stopped_name_node.h"

#include "client/checkpoint/remote.h"
#include "common/nameservice.h"

namespace weft::namenode {

Result<StoppedNameNode> StoppedNameNode::Lock(const Config& config) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, LocalNameservice(config));
  ASSIGN_OR_RETURN(const std::size_t self, ThisNameNode(config, nameservice));
  std::vector<Address> peers = nameservice.Addresses();
  peers.erase(peers.begin() + static_cast<std::ptrdiff_t>(self));
  ASSIGN_OR_RETURN(NameDirectory directory, NameDirectory::Find(config, LocalDisk()));
  RETURN_IF_ERROR(directory.Lock());
  return StoppedNameNode{.directory = std::move(directory), .peers = std::move(peers)};
}

Result<void> StoppedNameNode::CheckPeersStopped() const {
  for (const auto& [name_node, origin] : client::AskForOffers(peers)) {
    if (!origin && origin.error().code() != Code::kPermissionDenied) continue;
    return Fail(Code::kAlreadyExists,
                "the NameNode at {} is running. To join it, run `hdfs namenode -bootstrapStandby`; "
                "otherwise stop it first",
                name_node.ToString());
  }
  return {};
}

}  // namespace weft::namenode
