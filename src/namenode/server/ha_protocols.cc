#include "namenode/server/ha_protocols.h"

#include "common/site.h"
#include "hadoop/ha_service.pb.h"
#include "namenode/namespace/permissions.h"
#include "namenode/store/digest.h"
#include "wire/ha_protocols.h"

namespace weft::namenode {
namespace {

using wire::IpcCaller;
using wire::Reply;

constexpr std::size_t kMaxWaitingAdminCalls = 8;

template <typename Response>
Result<Response> EmptyAfter(const Result<void>& outcome) {
  RETURN_IF_ERROR(outcome);
  return Response();
}

hadoop::ServiceStatus StatusOf(Namespace& names) {
  const Role role = names.standing().role();
  const Result<void> health = names.CheckHealth();
  hadoop::ServiceStatus status;
  status.set_state(static_cast<hadoop::HaServiceState>(role));
  if (role == Role::kObserver) {
    status.set_not_ready_reason("State is observer");
  } else if (role != Role::kActive && !health) {
    status.set_not_ready_reason(health.error().message());
  } else if (role != Role::kActive && names.blocks().InSafeMode()) {
    status.set_not_ready_reason("The NameNode is in safemode. " + names.blocks().SafeModeTip());
  }
  status.set_ready_to_become_active(!status.has_not_ready_reason());
  return status;
}

proto::JournalNodeList ListOf(const std::vector<journal::Member>& members) {
  proto::JournalNodeList list;
  for (const journal::Member& member : members) {
    proto::JournalNodeList::Member& listed = *list.add_members();
    listed.set_address(member.address);
    listed.set_votes(member.votes);
    listed.set_synced_txid(member.synced.value());
    if (member.fault) listed.set_fault(member.fault->message());
  }
  return list;
}

}  // namespace

HaProtocols::HaProtocols(Namespace& names, Roles& roles)
    : names_(names),
      roles_(roles),
      transitions_("nn-transition", 1, kMaxWaitingAdminCalls),
      handovers_("nn-handover", 1, kMaxWaitingAdminCalls),
      digests_("nn-digest", 1, kMaxWaitingAdminCalls) {}

template <typename Response>
void HaProtocols::Defer(ThreadPool& pool, const Result<void>& admitted,
                        const Reply<Response>& reply,
                        std::type_identity_t<std::function<Result<Response>()>> work) {
  if (!admitted) {
    reply(admitted.error());
  } else if (!pool.TrySubmit([this, reply, work = std::move(work)] {
               if (!stopping_) reply(work());
             })) {
    reply(Fail(Code::kRetryLater, "{} calls like this one are waiting", kMaxWaitingAdminCalls));
  }
}

Result<void> HaProtocols::CheckSuperuser(const IpcCaller& caller) const {
  return RequireSuperuser(names_.settings(), names_.users().Identify(caller.user, caller.ip));
}

Result<void> HaProtocols::CheckRequest(const proto::HaRequest& request) const {
  if (request.version() != proto::HA_VERSION_CURRENT) {
    return Fail(Code::kUnsupported, "the call is of version {}, and this NameNode speaks {}",
                static_cast<int>(request.version()), static_cast<int>(proto::HA_VERSION_CURRENT));
  }
  const auto identity = names_.identity();
  if (identity && !request.cluster_id().empty() && request.cluster_id() != identity->cluster_id()) {
    return Fail(Code::kInvalidArgument, "this NameNode belongs to cluster {}, and the caller to {}",
                identity->cluster_id(), request.cluster_id());
  }
  return {};
}

Result<void> HaProtocols::CheckAdminRequest(const IpcCaller& caller,
                                            const proto::HaRequest& request) const {
  RETURN_IF_ERROR(CheckRequest(request));
  return CheckSuperuser(caller);
}

Result<journal::Journal*> HaProtocols::WritersJournal(const IpcCaller& caller,
                                                      const proto::HaRequest& request) const {
  RETURN_IF_ERROR(CheckAdminRequest(caller, request));
  if (names_.standing().role() != Role::kActive) {
    return Fail(Code::kStandby, "only the active NameNode manages the JournalNodes");
  }
  return &names_.standing().journal();
}

Result<proto::NamespaceDigest> HaProtocols::TakeDigest() const {
  RETURN_IF_ERROR(names_.identity());
  const auto rows = names_.store().Snapshot();
  proto::NamespaceDigest digest;
  digest.set_txid(rows->applied().txid.value());
  ASSIGN_OR_RETURN(*digest.mutable_digest(), Digest(*rows));
  return digest;
}

wire::IpcProtocol HaProtocols::Hadoop() {
  using hadoop::Empty;
  wire::IpcProtocol protocol(wire::kHaServiceProtocol);
  protocol.Serve<Empty, hadoop::ServiceStatus>(
      "getServiceStatus",
      [this](const IpcCaller& /*caller*/, const Empty& /*request*/) { return StatusOf(names_); });
  protocol.Serve<Empty, Empty>(
      "monitorHealth", [this](const IpcCaller& caller, const Empty& /*request*/) -> Result<Empty> {
        RETURN_IF_ERROR(CheckSuperuser(caller));
        const Result<void> health = names_.CheckHealth();
        if (health) return Empty();
        return Fail(Code::kIo, "the NameNode is unhealthy: {}", health.error().message());
      });

  const auto add_transition = [&](std::string_view method, Result<void> (Roles::*become)()) {
    protocol.ServeLater<hadoop::HaTransitionRequest, Empty>(
        method, [this, become](const auto& /*request*/, const Reply<Empty>& reply) {
          Defer(transitions_, CheckSuperuser(reply.caller()), reply,
                [this, become] { return EmptyAfter<Empty>((roles_.*become)()); });
        });
  };
  add_transition("transitionToActive", &Roles::BecomeActive);
  add_transition("transitionToStandby", &Roles::BecomeStandby);
  add_transition("transitionToObserver", &Roles::BecomeObserver);
  return protocol;
}

wire::IpcProtocol HaProtocols::Weft() {
  wire::IpcProtocol protocol(wire::kWeftHaProtocol);
  protocol.Serve<proto::HaRequest, proto::HaState>(
      "getState",
      [this](const IpcCaller& /*caller*/, const auto& request) -> Result<proto::HaState> {
        RETURN_IF_ERROR(CheckRequest(request));
        return roles_.State();
      });
  protocol.ServeLater<proto::HandOverRequest, proto::HaDone>(
      "handOver", [this](const proto::HandOverRequest& request, const Reply<proto::HaDone>& reply) {
        Defer(handovers_, CheckAdminRequest(reply.caller(), request.request()), reply,
              [this, request] {
                return EmptyAfter<proto::HaDone>(roles_.HandOver(request.successor()));
              });
      });
  protocol.ServeLater<proto::HaRequest, proto::NamespaceDigest>(
      "getDigest", [this](const auto& request, const Reply<proto::NamespaceDigest>& reply) {
        Defer(digests_, CheckAdminRequest(reply.caller(), request), reply,
              [this] { return TakeDigest(); });
      });
  AddJournalMethods(protocol);
  return protocol;
}

void HaProtocols::AddJournalMethods(wire::IpcProtocol& protocol) {
  protocol.Serve<proto::HaRequest, proto::JournalNodeList>(
      "listJournalNodes",
      [this](const IpcCaller& caller, const auto& request) -> Result<proto::JournalNodeList> {
        ASSIGN_OR_RETURN(const journal::Journal* journal, WritersJournal(caller, request));
        ASSIGN_OR_RETURN(const std::vector<journal::Member> members, journal->Members());
        return ListOf(members);
      });

  const auto add_change = [&](std::string_view method, auto change) {
    protocol.ServeLater<proto::JournalNodeRequest, proto::HaDone>(
        method, [this, change](const auto& request, const Reply<proto::HaDone>& reply) {
          const auto journal = WritersJournal(reply.caller(), request.request());
          const Result<Address> address = Address::Parse(request.address(), kJournalNodePort);
          if (!journal || !address) {
            reply(journal ? address.error() : journal.error());
            return;
          }
          std::invoke(change, **journal, *address, [reply](const Result<void>& outcome) {
            reply(EmptyAfter<proto::HaDone>(outcome));
          });
        });
  };
  add_change("addJournalNode", &journal::Journal::AddMember);
  add_change("removeJournalNode", &journal::Journal::RemoveMember);
}

}  // namespace weft::namenode
