// The subcommands that only Weft has.

#include "cli/haadmin/subcommands.h"
#include "cli/haadmin/targets.h"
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

Result<void> RunGetJournalNodes(Shell& shell, const Options& /*options*/) {
  ASSIGN_OR_RETURN(const HaTarget active, ActiveHaTarget(shell.config()));
  proto::JournalNodeList list;
  RETURN_IF_ERROR(
      active.Command(wire::kWeftHaProtocol, "listJournalNodes", CurrentHaRequest(), list));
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
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunGetDigest,
};

const Subcommand kGetJournalNodes = {
    .name = "-getJournalNodes",
    .help =
        "Print each JournalNode's address, whether it is voting or syncing, the last\n"
        "transaction id on its disk, and its fault if it has one.",
    .syntax = {.max_operands = 0},
    .run = RunGetJournalNodes,
};

const Subcommand kAddJournalNode = {
    .name = "-addJournalNode",
    .synopsis = "<host:port>",
    .help = "Add a running, empty JournalNode to the journal, and return once it votes.",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunChangeOfMembers<kAddJournalNode>,
};

const Subcommand kRemoveJournalNode = {
    .name = "-removeJournalNode",
    .synopsis = "<host:port>",
    .help = "Take a JournalNode, running or not, out of the journal.",
    .syntax = {.min_operands = 1, .max_operands = 1},
    .run = RunChangeOfMembers<kRemoveJournalNode>,
};

}  // namespace weft::cli
