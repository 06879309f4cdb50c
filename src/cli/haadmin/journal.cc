// The subcommands that only Weft has.

#include "cli/haadmin/subcommands.h"
#include "cli/haadmin/targets.h"
#include "cli/shell/json.h"
#include "common/site.h"
#include "common/text.h"
#include "weft/ha.pb.h"
#include "wire/ha_protocols.h"

namespace weft::cli {
namespace {

Result<void> RunGetDigest(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget target, HaTargetNamed(shell.config(), options.operands()[0]));
  proto::NamespaceDigest digest;
  RETURN_IF_ERROR(target.Command(wire::kWeftHaProtocol, "getDigest", CurrentHaRequest(), digest));
  PrintLine("{} {}", digest.txid(), Printable(digest.digest()));
  return {};
}

json::object JournalNodesAsJson(const proto::JournalNodeList& list) {
  json::array members;
  for (const proto::JournalNodeList::Member& member : list.members()) {
    members.push_back({{"address", member.address()},
                       {"voting", member.votes()},
                       {"synced_txid", member.synced_txid()},
                       {"fault", member.fault()}});
  }
  return {{"journalnodes", std::move(members)}};
}

Result<void> RunGetJournalNodes(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const HaTarget active, ActiveHaTarget(shell.config()));
  ASSIGN_OR_RETURN(const proto::JournalNodeList list, active.JournalNodes());
  if (options.Has("--json")) {
    PrintJson(JournalNodesAsJson(list));
    return {};
  }
  for (const proto::JournalNodeList::Member& member : list.members()) {
    PrintLine("{:<50} {:<10} {}{}{}", Printable(member.address()),
              member.votes() ? "voting" : "syncing", member.synced_txid(),
              member.fault().empty() ? "" : " ", Printable(member.fault()));
  }
  return {};
}

template <const Subcommand& kCommand>
Result<void> RunChangeOfMembers(Shell& shell, const Options& options) {
  ASSIGN_OR_RETURN(const Address address, Address::Parse(options.operands()[0], kJournalNodePort));
  ASSIGN_OR_RETURN(const HaTarget active, ActiveHaTarget(shell.config()));
  proto::JournalNodeRequest request;
  *request.mutable_request() = CurrentHaRequest();
  request.set_address(address.ToString());
  proto::HaDone done;
  // Each is named after its method.
  return active.Command(wire::kWeftHaProtocol, kCommand.name.substr(1), request, done);
}

}  // namespace

const Subcommand kGetDigest = {
    .name = "-getDigest",
    .synopsis = "<serviceId>",
    .help =
        "Print the NameNode's last transaction id and a digest of its namespace.\n"
        "NameNodes with equal ids have equal digests.",
    .examples = "hdfs haadmin -getDigest nn1",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunGetDigest,
};

const Subcommand kGetJournalNodes = {
    .name = "-getJournalNodes",
    .synopsis = "[--json]",
    .help =
        "Print each JournalNode's address, whether it is voting or syncing, the last\n"
        "transaction id on its disk, and its fault if it has one.",
    .examples = "hdfs haadmin -getJournalNodes",
    .syntax = {.flags = "--json", .max_operands = 0},
    .run = RunGetJournalNodes,
};

const Subcommand kAddJournalNode = {
    .name = "-addJournalNode",
    .synopsis = "<host:port>",
    .help = "Add a running, empty JournalNode to the journal, and return once it votes.",
    .examples = "hdfs haadmin -addJournalNode jn4.example.com:8485",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunChangeOfMembers<kAddJournalNode>,
};

const Subcommand kRemoveJournalNode = {
    .name = "-removeJournalNode",
    .synopsis = "<host:port>",
    .help = "Take a JournalNode, running or not, out of the journal.",
    .examples = "hdfs haadmin -removeJournalNode jn1.example.com:8485",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunChangeOfMembers<kRemoveJournalNode>,
};

}  // namespace weft::cli
