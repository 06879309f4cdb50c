// The calls of FileSystem that change a file which exists.

#include "client/operations.h"
#include "client/session.h"
#include "client/write/output_stream.h"
#include "hadoop/rewriting.pb.h"
#include "weft/file_system.h"

namespace weft {

Result<std::unique_ptr<OutputStream>> FileSystem::Append(std::string_view path,
                                                         const AppendOptions& options) const {
  ASSIGN_OR_RETURN(const std::string absolute, Resolve(path));
  return client::AppendToFile(session_, absolute, options);
}

Result<bool> FileSystem::Truncate(std::string_view path, std::uint64_t length) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::TruncateRequest>(path));
  request.set_new_length(length);
  request.set_client_name(session_->transfer->client_name);
  return session_->namenode.Ask("truncate", request, client::CallKind::kAtMostOnce);
}

Result<void> FileSystem::Concat(std::string_view target,
                                std::span<const std::string> sources) const {
  hadoop::ConcatRequest request;
  ASSIGN_OR_RETURN(*request.mutable_trg(), Resolve(target));
  for (const std::string& source : sources) {
    ASSIGN_OR_RETURN(*request.add_srcs(), Resolve(source));
  }
  return session_->namenode.Run("concat", request, client::CallKind::kAtMostOnce);
}

Result<void> FileSystem::SetReplication(std::string_view path, int replication) const {
  RETURN_IF_ERROR(client::CheckReplication(replication));
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetReplicationRequest>(path));
  request.set_replication(replication);
  ASSIGN_OR_RETURN(const bool set, session_->namenode.Ask("setReplication", request,
                                                          client::CallKind::kRepeatable));
  if (set) return {};
  // The NameNode gives no reason.
  ASSIGN_OR_RETURN(const FileStatus status, Stat(path));
  return Fail(Code::kInvalidArgument, "{} is {}, and has no replication to set", request.src(),
              status.is_directory() ? "a directory" : "not a replicated file");
}

Result<bool> FileSystem::RecoverLease(std::string_view path) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::RecoverLeaseRequest>(path));
  request.set_client_name(session_->transfer->client_name);
  return session_->namenode.Ask("recoverLease", request, client::CallKind::kRepeatable);
}

Result<bool> FileSystem::IsFileClosed(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  // An observer would go on saying no until this client happened to hear from the active.
  return session_->namenode.Ask("isFileClosed", request, client::CallKind::kRepeatable);
}

}  // namespace weft
