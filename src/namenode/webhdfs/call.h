#pragma once

#include <google/protobuf/message_lite.h>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/webhdfs/api.h"
#include "hadoop/hdfs.pb.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {
class Namespace;
}

// Each WebHDFS operation turns its parameters into ClientProtocol calls, and their answers into
// Hadoop's JSON.
namespace weft::namenode::web {

namespace json = boost::json;
using webhdfs::Parameters;

struct Site {
  Namespace& names;
  wire::IpcProtocol protocol;
  /// Of this cluster's `hdfs://` URIs.
  std::string authority;
  std::string home_prefix;
  int replication = 0;
};

/// One request. Its calls run on its own thread, which also waits for those that are parked.
struct Call : webhdfs::Request {
  using Message = google::protobuf::MessageLite;

  const Site& site;

  const std::string& path() const { return parameters.path(); }
  /// Fits every request that has the path as its first field, and no other.
  hadoop::PathRequest PathOnly() const;
  Result<void> CheckProxyUser() const;

  Result<void> Perform(std::string_view method, const Message& request, Message& response) const;
  template <typename Response>
  Result<Response> Ask(std::string_view method, const Message& request) const {
    Response response;
    RETURN_IF_ERROR(Perform(method, request, response));
    return response;
  }

  /// Makes a call that returns nothing, and answers with no body.
  Result<void> Relay(std::string_view method, const Message& request) const;
  /// Makes a call that returns yes or no, and answers with that.
  Result<void> RelayBoolean(std::string_view method, const Message& request) const;

  /// kNotFound if there is no such path.
  Result<hadoop::FileStatus> StatusOf(const std::string& of) const;
  Result<hadoop::DirectoryListing> PageAfter(const std::string& of, const std::string& name) const;
  using TakePage = std::function<Result<void>(const hadoop::DirectoryListing&)>;
  Result<void> ForEachPage(const std::string& of, const TakePage& take) const;
  Result<hadoop::LocatedBlocks> Locate(webhdfs::ByteRange range) const;
};

using Handler = Result<void> (*)(const Call&);

struct Operation {
  std::string_view method;
  std::string_view op;
  Handler serve;
};
using Operations = std::vector<Operation>;

Operations Redirects();
Operations EntryQueries();
Operations HomeQueries();
Operations Changes();
Operations LayoutOperations();
Operations AttributeOperations();
Operations SnapshotOperations();
Operations AbsentFeatures();

}  // namespace weft::namenode::web
