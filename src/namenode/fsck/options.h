#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/http_target.h"

namespace weft::namenode::fsck {

/// The flags of `hdfs fsck`.
struct Options {
  /// From the query that Hadoop's command sends. Like Hadoop, it ignores keys that it does not
  /// know, and the values of flags.
  static Options From(const wire::HttpTarget& target);

  std::string path = "/";
  std::optional<std::vector<std::string>> block_names;

  bool files = false;
  bool blocks = false;
  bool locations = false;
  bool racks = false;
  bool replica_details = false;
  bool upgrade_domains = false;
  bool maintenance = false;
  bool open_for_write = false;
  bool storage_policies = false;
  bool snapshots = false;

  bool list_corrupt = false;
  /// It asks for the rest of such a list.
  bool continued = false;

  /// Only Weft's command asks for it.
  bool json = false;

  bool move = false;
  bool remove = false;
  bool replicate = false;
};

}  // namespace weft::namenode::fsck
