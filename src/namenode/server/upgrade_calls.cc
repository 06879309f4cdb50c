#include "namenode/server/upgrade_calls.h"

#include <future>
#include <tuple>

#include "hadoop/upgrade.pb.h"
#include "namenode/namespace/ops/rolling_upgrade.h"
#include "namenode/namespace/permissions.h"
#include "namenode/store/rollback_copy.h"
#include "namenode/store/upgrade.h"

namespace weft::namenode {
namespace {

using UpgradeAnswer = Result<hadoop::RollingUpgradeResponse>;
using UpgradeDone = std::function<void(UpgradeAnswer)>;

hadoop::RollingUpgradeResponse DescribeUpgrade(const View& view,
                                               const std::optional<proto::RollingUpgrade>& upgrade,
                                               bool finalized) {
  hadoop::RollingUpgradeResponse response;
  if (!upgrade) return response;
  hadoop::RollingUpgradeInfo& info = *response.mutable_info();
  info.mutable_status()->set_pool_id(view.pool_id());
  info.mutable_status()->set_finalized(finalized);
  info.set_start_time(upgrade->started());
  info.set_finalize_time(finalized ? view.now() : 0);
  info.set_can_roll_back(false);
  return response;
}

UpgradeAnswer WithCopyNoted(const Namespace& names, hadoop::RollingUpgradeResponse response) {
  if (!response.has_info()) return response;
  const auto started = static_cast<std::int64_t>(response.info().start_time());
  ASSIGN_OR_RETURN(const bool saved, RollbackCopy(names.directory()).IsFor(started));
  response.mutable_info()->set_can_roll_back(saved);
  return response;
}

// Both changes do no harm if they are repeated, so they need no retry cache.
Change UpgradeChange(std::string_view operation, Caller caller, UpgradeAnswer (*plan)(Edit&),
                     UpgradeDone done) {
  const auto response = std::make_shared<hadoop::RollingUpgradeResponse>();
  return {.operation = operation,
          .caller = std::move(caller),
          .plan = [plan, response](Edit& edit) -> Result<void> {
            ASSIGN_OR_RETURN(*response, plan(edit));
            return {};
          },
          .done =
              [response, done = std::move(done)](const Result<void>& outcome) {
                done(outcome ? UpgradeAnswer(*response) : outcome.error());
              }};
}

Change PreparingChange(Namespace& names, Caller caller, UpgradeDone done) {
  const auto plan = [](Edit& edit) -> UpgradeAnswer {
    ASSIGN_OR_RETURN(const auto upgrade, ops::PrepareUpgrade(edit));
    return DescribeUpgrade(edit, upgrade, /*finalized=*/false);
  };
  const auto with_copy = [&names](UpgradeAnswer planned) -> UpgradeAnswer {
    RETURN_IF_ERROR(planned);
    ASSIGN_OR_RETURN(auto response, WithCopyNoted(names, *std::move(planned)));
    if (response.info().can_roll_back()) return response;
    return Fail(Code::kIo,
                "the upgrade has begun, but this NameNode has no copy of the namespace to roll "
                "back to; see its log, and then finalize and prepare again");
  };
  Change change = UpgradeChange("startRollingUpgrade", std::move(caller), plan,
                                [with_copy, done = std::move(done)](UpgradeAnswer planned) {
                                  done(with_copy(std::move(planned)));
                                });
  change.allowed_in_safe_mode = true;
  return change;
}

Change FinalizingChange(Caller caller, UpgradeDone done) {
  const auto plan = [](Edit& edit) -> UpgradeAnswer {
    ASSIGN_OR_RETURN(const auto upgrade, ops::FinalizeUpgrade(edit));
    return DescribeUpgrade(edit, upgrade, /*finalized=*/true);
  };
  return UpgradeChange("finalizeRollingUpgrade", std::move(caller), plan, std::move(done));
}

void QueryUpgrade(Namespace& names, Caller caller, ServedBy by, const UpgradeDone& done) {
  const auto query = [&names](View& view) -> UpgradeAnswer {
    RETURN_IF_ERROR(RequireSuperuser(view));
    ASSIGN_OR_RETURN(const auto upgrade, FindUpgrade(view.rows()));
    return WithCopyNoted(names, DescribeUpgrade(view, upgrade, /*finalized=*/false));
  };
  names.Read(
      std::move(caller), [query, done](View& view) { done(query(view)); },
      [done](const Error& error) { done(error); }, {.by = by});
}

Caller UpgradeCaller(Namespace& names, const wire::IpcCaller& caller) {
  return names.users().Identify(caller.user, caller.ip);
}

void ServeRollingUpgrade(Namespace& names, const hadoop::RollingUpgradeRequest& request,
                         const wire::Reply<hadoop::RollingUpgradeResponse>& reply) {
  Caller caller = UpgradeCaller(names, reply.caller());
  switch (request.action()) {
    case hadoop::RollingUpgradeRequest::QUERY:
      return QueryUpgrade(names, std::move(caller), ServedBy::kActive, reply);
    case hadoop::RollingUpgradeRequest::FINALIZE:
      return names.Write(FinalizingChange(std::move(caller), reply));
    case hadoop::RollingUpgradeRequest::PREPARE:
      return names.Write(
          PreparingChange(names, std::move(caller), [&names, reply](const UpgradeAnswer& answer) {
            // Hadoop's lone NameNode must be put in safe mode for this, and then leaves it.
            if (answer && !names.standing().has_peers() && names.blocks().SafeModeNeedsOperator()) {
              std::ignore = names.blocks().LeaveSafeMode();
            }
            reply(answer);
          }));
  }
}

void ServeUpgradeStatus(Namespace& names, const hadoop::Empty& /*request*/,
                        const wire::Reply<hadoop::BoolResponse>& reply) {
  QueryUpgrade(names, UpgradeCaller(names, reply.caller()), ServedBy::kAny,
               [reply](const UpgradeAnswer& answer) {
                 if (!answer) return reply(answer.error());
                 hadoop::BoolResponse finalized;
                 finalized.set_result(!answer->has_info());
                 reply(finalized);
               });
}

void ServeFinalizeUpgrade(Namespace& names, const hadoop::Empty& /*request*/,
                          const wire::Reply<hadoop::Empty>& reply) {
  Caller caller = UpgradeCaller(names, reply.caller());
  const UpgradeDone done = [reply](const UpgradeAnswer& answer) {
    reply(answer ? Result<hadoop::Empty>(hadoop::Empty()) : answer.error());
  };
  // Hadoop's tool sends it to every NameNode. The others follow the active's edit.
  if (names.standing().has_peers() && names.standing().term() == Epoch()) {
    return QueryUpgrade(names, std::move(caller), ServedBy::kAny, done);
  }
  names.Write(FinalizingChange(std::move(caller), done));
}

void ServeIsCopy(Namespace& names, const proto::IsCopyRequest& request,
                 const wire::Reply<hadoop::BoolResponse>& reply) {
  names.Read(
      UpgradeCaller(names, reply.caller()),
      [request, reply](View& view) { reply(ops::IsCopy(request, view)); },
      [reply](const Error& error) { reply(error); }, {.by = ServedBy::kActive});
}

}  // namespace

void ServeUpgrades(Namespace& names, wire::IpcProtocol& protocol) {
  protocol.ServeLater<hadoop::RollingUpgradeRequest, hadoop::RollingUpgradeResponse>(
      "rollingUpgrade", std::bind_front(ServeRollingUpgrade, std::ref(names)));
  protocol.ServeLater<hadoop::Empty, hadoop::BoolResponse>(
      "upgradeStatus", std::bind_front(ServeUpgradeStatus, std::ref(names)));
  protocol.ServeLater<hadoop::Empty, hadoop::Empty>(
      "finalizeUpgrade", std::bind_front(ServeFinalizeUpgrade, std::ref(names)));
  protocol.ServeLater<proto::IsCopyRequest, hadoop::BoolResponse>(
      "weftIsCopy", std::bind_front(ServeIsCopy, std::ref(names)));
}

Result<void> PrepareUpgradeAtStart(Namespace& names) {
  constexpr std::chrono::minutes kReplayPatience(2);
  const auto outcome = std::make_shared<std::promise<UpgradeAnswer>>();
  Change change = PreparingChange(names, Caller::NameNode(), [outcome](UpgradeAnswer answer) {
    outcome->set_value(std::move(answer));
  });
  change.patience = kReplayPatience;
  std::future<UpgradeAnswer> answer = outcome->get_future();
  names.Write(std::move(change));
  const UpgradeAnswer prepared = answer.get();
  return prepared ? Result<void>() : prepared.error().While("preparing the upgrade");
}

}  // namespace weft::namenode
