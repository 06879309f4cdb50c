#include <absl/strings/str_split.h>

#include <array>
#include <random>

#include "namenode/namespace/namespace.h"
#include "namenode/webhdfs/call.h"

namespace weft::namenode::web {
namespace {

constexpr auto kPassedOnParameters = std::to_array<std::string_view>(
    {"user.name", "doas", "offset", "length", "buffersize", "permission", "unmaskedpermission",
     "overwrite", "replication", "blocksize", "createparent", "createflag"});

/// Picks the DataNode that is to serve a request. Any can, but a holder spares the network.
class ServerChoice {
 public:
  explicit ServerChoice(const Call& call)
      : call_(call),
        excluded_(absl::StrSplit(call.parameters.Text("excludedatanodes"), ',',
                                 absl::SkipWhitespace())) {}

  Result<hadoop::DatanodeId> ForByte(std::uint64_t offset) const {
    ASSIGN_OR_RETURN(const auto located, call_.Locate({.offset = offset, .length = 1}));
    if (located.blocks().empty()) return NearCaller();
    const auto holder = FirstUsable(located.blocks(0).locs());
    return holder ? *holder : NearCaller();
  }

  Result<hadoop::DatanodeId> NearCaller() const {
    BlockManager& blocks = call_.site.names.blocks();
    if (auto targets = blocks.ChooseTargets({.client_host = call_.peer_ip})) {
      const BlockRow row{.targets = *std::move(targets)};
      if (const auto node = FirstUsable(blocks.LocateForWriter(row, 0).locs())) return *node;
    }
    hadoop::DatanodeInfos live = blocks.DataNodeReport(hadoop::LIVE);
    auto& nodes = *live.mutable_datanodes();
    std::shuffle(nodes.pointer_begin(), nodes.pointer_end(),
                 std::minstd_rand(std::random_device()()));
    if (const auto node = FirstUsable(nodes)) return *node;
    return Fail(Code::kIo, "Failed to find datanode: {} are live; excludedatanodes={}",
                nodes.size(), fmt::join(excluded_, ","));
  }

 private:
  // Java's client names the HTTP port that it failed on; the documented form has the data port.
  bool IsExcluded(const hadoop::DatanodeId& node) const {
    return std::ranges::any_of(excluded_, [&node](const std::string& text) {
      const Result<Address> named = Address::Parse(text, 0);
      return named && (named->host == node.host_name() || named->host == node.ip_addr()) &&
             (named->port == 0 || named->port == node.xfer_port() ||
              named->port == node.info_port());
    });
  }

  std::optional<hadoop::DatanodeId> FirstUsable(
      const google::protobuf::RepeatedPtrField<hadoop::DatanodeInfo>& nodes) const {
    for (const hadoop::DatanodeInfo& node : nodes) {
      const bool may_stop = node.admin_state() == hadoop::DatanodeInfo::DECOMMISSIONED ||
                            node.admin_state() == hadoop::DatanodeInfo::IN_MAINTENANCE;
      if (!may_stop && !IsExcluded(node.id())) return node.id();
    }
    return std::nullopt;
  }

  const Call& call_;
  const std::vector<std::string> excluded_;
};

Result<hadoop::DatanodeId> ServerForOpen(const Call& call) {
  ASSIGN_OR_RETURN(const auto range, webhdfs::ByteRange::From(call.parameters));
  ASSIGN_OR_RETURN(const hadoop::FileStatus status, call.StatusOf(call.path()));
  if (status.length() == 0) return ServerChoice(call).NearCaller();
  if (range.offset >= status.length()) {
    return Fail(Code::kIo, "Offset={} out of the range [0, {}); OPEN, path={}", range.offset,
                status.length(), call.path());
  }
  return ServerChoice(call).ForByte(range.offset);
}

Result<hadoop::DatanodeId> ServerForLastBlock(const Call& call) {
  ASSIGN_OR_RETURN(const hadoop::FileStatus status, call.StatusOf(call.path()));
  const ServerChoice choice(call);
  return status.length() == 0 ? choice.NearCaller() : choice.ForByte(status.length() - 1);
}

Result<hadoop::DatanodeId> ServerForCreate(const Call& call) {
  RETURN_IF_ERROR(webhdfs::Creation::From(call.parameters));
  // Only in this step can a client turn to another NameNode, so only the active may pass.
  RETURN_IF_ERROR(call.Ask<hadoop::Empty>("msync", hadoop::Empty()));
  return ServerChoice(call).NearCaller();
}

template <Result<hadoop::DatanodeId> (*kChoose)(const Call&)>
Result<void> Redirect(const Call& call) {
  RETURN_IF_ERROR(call.parameters.CheckPathIsPlain());
  ASSIGN_OR_RETURN(const bool in_body, call.parameters.Flag("noredirect"));
  ASSIGN_OR_RETURN(const hadoop::DatanodeId node, kChoose(call));
  // Some clients look for the op right after the path.
  wire::HttpTarget target{.path = std::string(webhdfs::kPrefix) + call.path(),
                          .query = {{"op", call.parameters.op()}},
                          .repeats = {{"namenoderpcaddress", call.site.authority}}};
  for (const std::string_view name : kPassedOnParameters) {
    std::string value = call.parameters.Text(name);
    if (!value.empty()) target.repeats.emplace_back(name, std::move(value));
  }
  const Address server{node.host_name(), static_cast<std::uint16_t>(node.info_port())};
  const std::string url = fmt::format("http://{}{}", server.ToString(), target.ToString());
  if (in_body) return call.Answer("Location", json::string(url));
  call.exchange.SetStatus(307);
  call.exchange.SetHeader("Location", url);
  return call.AnswerNothing();
}

}  // namespace

Operations Redirects() {
  return {{"GET", "OPEN", Redirect<ServerForOpen>},
          {"GET", "GETFILECHECKSUM", Redirect<ServerForLastBlock>},
          {"PUT", "CREATE", Redirect<ServerForCreate>},
          {"POST", "APPEND", Redirect<ServerForLastBlock>}};
}

}  // namespace weft::namenode::web
