#include "namenode/audit/audited_call.h"

#include "hadoop/client_namenode.pb.h"
#include "namenode/audit/web_call.h"
#include "namenode/namespace/mode_text.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode {

using Shown = AuditTerms::Shown;
using IfFalse = AuditTerms::IfFalse;

AuditedCall::AuditedCall(std::shared_ptr<IpcCall> call, AuditTerms terms, const Auditor& auditor,
                         const Services& services)
    : call_(std::move(call)), terms_(std::move(terms)), auditor_(auditor), services_(services) {
  terms_.event.user = call_->caller().user;
  terms_.event.real_user = call_->caller().real_user;
  terms_.event.ip = call_->caller().ip;
  terms_.event.protocol = dynamic_cast<const WebCall*>(call_.get()) == nullptr ? "rpc" : "webhdfs";
  if (auditor_.wants_contexts()) terms_.event.context = wire::ContextOf(*call_);
}

void AuditedCall::BeforePlan(const View& edit) {
  if (terms_.shown == Shown::kSourceBeforeIt) NotePermissions(edit, *terms_.event.source);
}

void AuditedCall::AfterPlan(const View& edit) {
  if (terms_.shown == Shown::kSource) NotePermissions(edit, *terms_.event.source);
  if (terms_.shown == Shown::kDestination) NotePermissions(edit, *terms_.event.destination);
}

void AuditedCall::NotePermissions(const View& edit, const std::string& path) {
  const Caller name_node = Caller::NameNode();
  // One of its own, since an edit records each path that is resolved in it.
  View view(edit.rows(), services_, name_node);
  const Result<Path> found = ResolveExisting(view, path);
  if (!found) return;
  const proto::Inode& row = found->last().row;
  terms_.event.permissions =
      fmt::format("{}:{}:{}", row.owner(), row.group(), ModeText(row.mode()));
}

void AuditedCall::Succeed(const google::protobuf::MessageLite& response) {
  const bool is_false = terms_.if_false != IfFalse::kAllowed &&
                        !dynamic_cast<const hadoop::BoolResponse&>(response).result();
  terms_.event.allowed = !is_false;
  if (terms_.lines_of_success) {
    for (const auto& line : terms_.lines_of_success(terms_.event, response)) auditor_.Record(line);
  } else if (!is_false || terms_.if_false == IfFalse::kDenied) {
    auditor_.Record(terms_.event);
  }
  call_->Succeed(response);
}

void AuditedCall::Fail(const Error& error) {
  // In Java, a change to a snapshot is a kind of denial.
  if (error.code() == Code::kPermissionDenied || error.code() == Code::kReadOnly) {
    terms_.event.allowed = false;
    terms_.event.permissions.reset();
    if (terms_.denial_has_no_source) terms_.event.source.reset();
    auditor_.Record(terms_.event);
  }
  call_->Fail(error);
}

}  // namespace weft::namenode
