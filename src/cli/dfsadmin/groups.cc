// `hdfs groups`, -refreshUserToGroupsMappings and -refreshSuperUserGroupsConfiguration.

#include "cli/commands.h"
#include "cli/dfsadmin/each_name_node.h"
#include "cli/dfsadmin/subcommands.h"
#include "client/login.h"
#include "common/nameservice.h"
#include "common/text.h"
#include "hadoop/hdfs.pb.h"
#include "hadoop/operator_calls.pb.h"
#include "wire/ipc_client.h"
#include "wire/user_protocols.h"

namespace weft::cli {
namespace {

wire::IpcClient UserProtocolClient(const Address& server, std::string_view protocol) {
  return wire::IpcClient(client::LoggedIn({.server = server, .protocol = std::string(protocol)}));
}

// Any NameNode can tell. The one that did goes first in `name_nodes`.
Result<hadoop::GetGroupsForUserResponse> AskForGroups(std::vector<Address>& name_nodes,
                                                      const std::string& user) {
  hadoop::GetGroupsForUserRequest request;
  request.set_user(user);
  hadoop::GetGroupsForUserResponse response;
  Result<void> outcome;
  for (Address& address : name_nodes) {
    outcome = UserProtocolClient(address, wire::kGetGroupsProtocol)
                  .Call("getGroupsForUser", request, response);
    if (!outcome) continue;
    std::swap(address, name_nodes.front());
    return response;
  }
  return outcome.error();
}

Result<void> RunGroups(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(shell.config(), ""));
  std::vector<Address> name_nodes = nameservice.Addresses();
  std::vector<std::string> users(options.operands().begin(), options.operands().end());
  if (users.empty()) users.push_back(client::DefaultLogin().user);
  for (const std::string& user : users) {
    ASSIGN_OR_RETURN(const auto answer, AskForGroups(name_nodes, user));
    std::string line = user + " :";
    for (const std::string& group : answer.groups()) line.append(" ").append(group);
    PrintLine("{}", Printable(line));
  }
  return {};
}

Result<void> RefreshOnEach(Shell& shell, std::string_view method, std::string_view what) {
  ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(shell.config(), ""));
  for (const Address& address : nameservice.Addresses()) {
    const std::string whose =
        nameservice.name_nodes.size() == 1 ? "" : " for " + JavaSocketAddress(address.ToString());
    hadoop::Empty nothing;
    const Result<void> refreshed =
        UserProtocolClient(address, wire::kRefreshGroupsProtocol).Call(method, nothing, nothing);
    if (refreshed) {
      PrintLine("Refresh {} successful{}", what, whose);
    } else if (!whose.empty()) {
      Warn(fmt::format("Refresh {} failed{}", what, whose));
    }
    shell.Report(refreshed);
  }
  return {};
}

}  // namespace

const Subcommand kGroupsPage = {
    .name = "groups",
    .synopsis = "[<user> ...]",
    .help = "Print the groups that the NameNode counts each user in; by default, yours.",
    .examples = "hdfs groups alice bob",
    .run = RunGroups,
};

const Subcommand kRefreshUserToGroupsMappings = {
    .name = "-refreshUserToGroupsMappings",
    .help = "Have each NameNode ask its host for users' groups again, instead of remembering them.",
    .examples = "hdfs dfsadmin -refreshUserToGroupsMappings",
    .syntax = {.max_operands = 0},
    .run =
        [](Shell& shell, const Options&) {
          return RefreshOnEach(shell, "refreshUserToGroupsMappings", "user to groups mapping");
        },
};

const Subcommand kRefreshSuperUserGroupsConfiguration = {
    .name = "-refreshSuperUserGroupsConfiguration",
    .help = "Have each NameNode read the hadoop.proxyuser rules in its site files again.",
    .examples = "hdfs dfsadmin -refreshSuperUserGroupsConfiguration",
    .syntax = {.max_operands = 0},
    .run =
        [](Shell& shell, const Options&) {
          return RefreshOnEach(shell, "refreshSuperUserGroupsConfiguration",
                               "super user groups configuration");
        },
};

}  // namespace weft::cli
