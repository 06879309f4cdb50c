#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "namenode/audit/auditor.h"
#include "namenode/namespace/view.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// What Hadoop writes of a call.
struct AuditTerms {
  /// Whose owner, group and mode the line shows.
  enum class Shown : std::uint8_t { kNothing, kSource, kDestination, kSourceBeforeIt };
  /// What becomes of the line if the call answers `false`.
  enum class IfFalse : std::uint8_t { kAllowed, kDenied, kNoLine };

  AuditEvent event;
  Shown shown = Shown::kNothing;
  IfFalse if_false = IfFalse::kAllowed;
  /// Hadoop denies it to all but the superuser before it looks at the request.
  bool denial_has_no_source = false;
  /// If set, what becomes of the line, given the call's response.
  std::function<std::vector<AuditEvent>(AuditEvent, const google::protobuf::MessageLite&)>
      lines_of_success{};
};

/// A call that leaves a line as it is answered: if it succeeds, or is denied permission.
class AuditedCall final : public wire::IpcCall {
 public:
  /// `auditor` and `services` must outlive it.
  AuditedCall(std::shared_ptr<IpcCall> call, AuditTerms terms, const Auditor& auditor,
              const Services& services);

  /// For a change to call on either side of its plan, so that the line shows the permissions that
  /// this change met or left, and not a later one's.
  void BeforePlan(const View& edit);
  void AfterPlan(const View& edit);

  const wire::IpcCaller& caller() const override { return call_->caller(); }
  void Succeed(const google::protobuf::MessageLite& response) override;
  void Fail(const Error& error) override;
  void KeepUntilSent(std::shared_ptr<void> token) override {
    call_->KeepUntilSent(std::move(token));
  }

 private:
  void NotePermissions(const View& edit, const std::string& path);

  const std::shared_ptr<IpcCall> call_;
  AuditTerms terms_;
  const Auditor& auditor_;
  const Services& services_;
};

}  // namespace weft::namenode
