#include "namenode/fsck/options.h"

#include <absl/strings/str_split.h>

namespace weft::namenode::fsck {

Options Options::From(const wire::HttpTarget& target) {
  const auto& query = target.query;
  Options options{.files = query.contains("files"),
                  .blocks = query.contains("blocks"),
                  .locations = query.contains("locations"),
                  .racks = query.contains("racks"),
                  .replica_details = query.contains("replicadetails"),
                  .upgrade_domains = query.contains("upgradedomains"),
                  .maintenance = query.contains("maintenance"),
                  .open_for_write = query.contains("openforwrite"),
                  .storage_policies = query.contains("storagepolicies"),
                  .snapshots = query.contains("includeSnapshots"),
                  .list_corrupt = query.contains("listcorruptfileblocks"),
                  .continued = query.contains("startblockafter"),
                  .json = query.contains("json"),
                  .move = query.contains("move"),
                  .remove = query.contains("delete"),
                  .replicate = query.contains("replicate")};
  if (query.contains("path")) options.path = query.at("path");
  if (query.contains("blockId")) {
    std::vector<std::string> names = absl::StrSplit(query.at("blockId"), ' ', absl::SkipEmpty());
    options.block_names = std::move(names);
  }
  return options;
}

}  // namespace weft::namenode::fsck
