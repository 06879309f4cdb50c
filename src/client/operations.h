#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "client/session.h"
#include "hadoop/client_namenode.pb.h"
#include "weft/types.h"

// The operations that both FileSystem and Batch offer. Each has:
//
//   Prepare(session, ...)  builds the request from the caller's arguments;
//   exchange()             the call to make next;
//   Read()                 after that call has succeeded, the result, or nothing if there is
//                          another to make.
namespace weft::client {

template <typename T>
using Progress = std::optional<Result<T>>;

class StatOperation {
 public:
  using Value = FileStatus;
  Result<void> Prepare(const Session& session, std::string_view path);
  Exchange exchange() { return {"getFileInfo", request_, response_, CallKind::kRead}; }
  Progress<Value> Read();

 private:
  hadoop::PathRequest request_;
  hadoop::EncodedFileStatusResponse response_;
};

class ListOperation {
 public:
  using Value = std::vector<FileStatus>;
  Result<void> Prepare(const Session& session, std::string_view path);
  Exchange exchange() { return {"getListing", request_, response_, CallKind::kRead}; }
  Progress<Value> Read();

 private:
  hadoop::GetListingRequest request_;
  hadoop::GetListingResponse response_;
  Value entries_;
};

class MkdirsOperation {
 public:
  using Value = void;
  Result<void> Prepare(const Session& session, std::string_view path, std::uint16_t mode,
                       bool create_parents);
  Exchange exchange() { return {"mkdirs", request_, response_, CallKind::kRepeatable}; }
  Progress<Value> Read() const;

 private:
  hadoop::MkdirsRequest request_;
  hadoop::BoolResponse response_;
};

class CreateEmptyOperation {
 public:
  using Value = void;
  Result<void> Prepare(const Session& session, std::string_view path, const CreateOptions& options);
  Exchange exchange();
  Progress<Value> Read();

 private:
  hadoop::CreateRequest create_;
  hadoop::FileStatusResponse created_;
  std::optional<hadoop::CompleteRequest> complete_;
  hadoop::BoolResponse completed_;
};

class RenameOperation {
 public:
  using Value = void;
  Result<void> Prepare(const Session& session, std::string_view from, std::string_view to,
                       bool overwrite, bool to_trash = false);
  Exchange exchange() { return {"rename2", request_, response_, CallKind::kAtMostOnce}; }
  static Progress<Value> Read() { return Result<void>(); }

 private:
  hadoop::Rename2Request request_;
  hadoop::Empty response_;
};

class DeleteOperation {
 public:
  using Value = void;
  Result<void> Prepare(const Session& session, std::string_view path, bool recursive);
  Exchange exchange() { return {"delete", request_, response_, CallKind::kAtMostOnce}; }
  Progress<Value> Read() const;

 private:
  hadoop::DeleteRequest request_;
  hadoop::BoolResponse response_;
};

/// Runs an operation to its end on this thread.
template <typename Operation, typename... Arguments>
Result<typename Operation::Value> Perform(Session& session, const Arguments&... arguments) {
  Operation operation;
  RETURN_IF_ERROR(operation.Prepare(session, arguments...));
  while (true) {
    RETURN_IF_ERROR(session.namenode.Perform(operation.exchange()));
    if (auto result = operation.Read()) return *std::move(result);
  }
}

Result<void> CheckReplication(int replication);

/// `path` is absolute.
Result<hadoop::CreateRequest> CreateRequestFor(const Session& session, std::string path,
                                               const CreateOptions& options);
hadoop::CompleteRequest CompleteRequestFor(const std::string& path, std::uint64_t file_id,
                                           const std::string& client_name);

}  // namespace weft::client
