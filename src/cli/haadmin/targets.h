#pragma once

#include <google/protobuf/message_lite.h>

#include <string_view>
#include <vector>

#include "common/clock.h"
#include "common/nameservice.h"
#include "common/result.h"
#include "hadoop/client_namenode.pb.h"
#include "weft/ha.pb.h"

// The NameNodes that `hdfs haadmin` addresses.
namespace weft::cli {

/// Where `-ns` is kept.
inline constexpr std::string_view kChosenNameserviceKey = "dfs.nameservice.id";

struct HaTarget {
  using Message = google::protobuf::MessageLite;

  /// A question, for which `ha.failover-controller.cli-check.rpc-timeout.ms` is long enough.
  Result<void> Check(std::string_view method, Message& response) const;
  /// May take as long as bringing a NameNode or JournalNode up to date.
  Result<void> Command(std::string_view protocol, std::string_view method, const Message& request,
                       Message& response) const;
  Result<hadoop::HaServiceState> State() const;
  /// Only of an active one.
  Result<proto::JournalNodeList> JournalNodes() const;

  NameNodeEntry entry;
  Duration check_timeout;
};

proto::HaRequest CurrentHaRequest();

Result<std::vector<HaTarget>> AllHaTargets(const Config& config);
Result<HaTarget> HaTargetNamed(const Config& config, std::string_view id);
Result<HaTarget> ActiveHaTarget(const Config& config);

}  // namespace weft::cli
