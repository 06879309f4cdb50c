#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "weft/config.h"

// Which NameNodes the site files describe.
namespace weft {

struct NameNodeEntry {
  /// From `dfs.ha.namenodes.*`; empty without that key.
  std::string id;
  Address address;
};

struct Nameservice {
  /// Empty for a NameNode that is known by its address alone.
  std::string name;
  /// At least one.
  std::vector<NameNodeEntry> name_nodes;

  std::vector<Address> Addresses() const;
};

/// What an `hdfs://` authority stands for: a nameservice, or the one host named. The empty
/// authority stands for that of `fs.defaultFS`, by default 127.0.0.1:8020.
Result<Nameservice> FindNameservice(const Config& config, std::string_view authority);

/// The one that this host's daemons belong to: that of `dfs.nameservices`, or else
/// `dfs.namenode.rpc-address` or `fs.defaultFS`.
Result<Nameservice> LocalNameservice(const Config& config);

/// The index of the NameNode that runs on this host: the only one, the one that
/// `dfs.ha.namenode.id` names, or the one whose address is this host's.
Result<std::size_t> ThisNameNode(const Config& config, const Nameservice& nameservice);

}  // namespace weft
