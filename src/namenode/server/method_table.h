#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "namenode/audit/audited_call.h"
#include "namenode/namespace/namespace.h"
#include "namenode/namespace/retry_cache.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

template <typename Response>
Caller CallerOf(Namespace& names, const wire::Reply<Response>& reply) {
  return names.users().Identify(reply.caller().user, reply.caller().ip);
}

// `read(View&)` returns the Result<Response>.
template <typename Response, typename Read>
void ReadAndReply(Namespace& names, ServedBy by, Caller caller, const wire::Reply<Response>& reply,
                  Read read) {
  ReadTerms terms{.by = by};
  // A Java client that has seen nothing yet sends the lowest number there is.
  if (const auto id = reply.caller().state_id) terms.seen = TxId(std::max<std::int64_t>(*id, 0));
  names.Read(
      std::move(caller), [reply, read = std::move(read)](View& view) { reply(read(view)); },
      [reply](const Error& error) { reply(error); }, terms);
}

// A writer's calls name its lease and its last block, by which their plans know a repeat.
enum class Retries : std::uint8_t { kCached, kRecognized };

/// Serves a ClientProtocol method by a function: one that reads, one that plans, or any other.
class MethodTable {
 public:
  MethodTable(Namespace& names, wire::IpcProtocol& protocol, bool audited)
      : names_(names), protocol_(protocol), audited_(audited) {}

  template <typename Request, typename Response>
  void Add(std::string_view method, Result<Response> (*read)(const Request&, View&),
           ServedBy by = ServedBy::kCaughtUpObserver) {
    protocol_.ServeLater<Request, Response>(
        method, [&names = names_, read, by](Request request, const wire::Reply<Response>& reply) {
          ReadAndReply(
              names, by, CallerOf(names, reply), reply,
              [read, request = std::move(request)](View& view) { return read(request, view); });
        });
  }

  // `on_recovered` amends the answer of a plan that succeeds and then awaits a recovery.
  template <typename Request, typename Response>
  void Add(std::string_view method, Result<Response> (*plan)(const Request&, Edit&),
           Retries retries = Retries::kCached, void (*on_recovered)(Response&) = nullptr) {
    struct Exchange {
      Request request;
      Response response;
      CallAttempt attempt;           // Its client id is the reply's, which the change keeps alive.
      AuditedCall* audit = nullptr;  // The reply's too.
    };
    protocol_.ServeLater<Request, Response>(
        method, [&names = names_, method, plan, retries, on_recovered, audited = audited_](
                    Request request, const wire::Reply<Response>& reply) {
          const auto exchange = std::make_shared<Exchange>();
          exchange->request = std::move(request);
          if (audited) exchange->audit = dynamic_cast<AuditedCall*>(&reply.call());
          if (retries == Retries::kCached) {
            const wire::IpcCaller& caller = reply.caller();
            exchange->attempt = {caller.client_id, caller.call_id, caller.retry_count,
                                 names.standing().has_peers()};
          }
          std::function<void()> amend;
          if (on_recovered) amend = [on_recovered, exchange] { on_recovered(exchange->response); };
          names.Write({.operation = method,
                       .caller = CallerOf(names, reply),
                       .plan =
                           [plan, exchange](Edit& edit) {
                             return RetryCache(edit, exchange->attempt)
                                 .Once(exchange->response, [&]() -> Result<void> {
                                   if (exchange->audit) exchange->audit->BeforePlan(edit);
                                   ASSIGN_OR_RETURN(exchange->response,
                                                    plan(exchange->request, edit));
                                   if (exchange->audit) exchange->audit->AfterPlan(edit);
                                   return {};
                                 });
                           },
                       .done =
                           [reply, exchange](const Result<void>& outcome) {
                             reply(outcome ? Result<Response>(std::move(exchange->response))
                                           : outcome.error());
                           },
                       .on_recovered = std::move(amend)});
        });
  }

  // For a method that is more than one read or one change.
  template <typename Request, typename Response>
  void Add(std::string_view method,
           void (*serve)(Namespace&, const Request&, const wire::Reply<Response>&)) {
    protocol_.ServeLater<Request, Response>(
        method,
        [&names = names_, serve](const Request& request, const wire::Reply<Response>& reply) {
          serve(names, request, reply);
        });
  }

  void Refuse(std::string_view feature, std::initializer_list<std::string_view> methods) {
    for (const std::string_view method : methods) protocol_.Refuse(method, feature);
  }

 private:
  Namespace& names_;
  wire::IpcProtocol& protocol_;
  const bool audited_;
};

// Each is in the file of its name.
void AddAbsentFeatures(MethodTable& table);
void AddAttributeCalls(MethodTable& table);
void AddInotifyCalls(MethodTable& table);
void AddSnapshotCalls(MethodTable& table);
void AddQuotaCalls(MethodTable& table);
void AddStoragePolicyCalls(MethodTable& table);

}  // namespace weft::namenode
