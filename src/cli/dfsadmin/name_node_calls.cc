#include "cli/dfsadmin/name_node_calls.h"

#include "client/session.h"
#include "common/nameservice.h"
#include "hadoop/client_namenode.pb.h"

namespace weft::cli {

Result<std::unique_ptr<client::NameNode>> NameNodeOf(const Shell& shell, const Location& place) {
  ASSIGN_OR_RETURN(const Nameservice nameservice,
                   FindNameservice(shell.config(), Uri::Parse(place.fs->uri()).authority));
  ASSIGN_OR_RETURN(const auto settings,
                   client::NameNodeSettings::From(shell.config(), nameservice));
  return std::make_unique<client::NameNode>(SystemClock(), nameservice.Addresses(),
                                            place.fs->user(), settings,
                                            SessionOf(*place.fs)->real_user);
}

Result<std::unique_ptr<client::NameNode>> DefaultNameNode(Shell& shell) {
  ASSIGN_OR_RETURN(const Location root, shell.Locate("/"));
  return NameNodeOf(shell, root);
}

Result<hadoop::DatanodeStorageReports> FetchStorageReports(Shell& shell) {
  ASSIGN_OR_RETURN(const auto name_node, DefaultNameNode(shell));
  hadoop::GetDatanodeReportRequest request;
  request.set_type(hadoop::LIVE);
  return name_node->Call<hadoop::DatanodeStorageReports>("getDatanodeStorageReport", request,
                                                         client::CallKind::kRepeatable);
}

}  // namespace weft::cli
