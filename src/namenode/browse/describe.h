#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <string>

#include "namenode/namespace/view.h"

// Pages of the namespace as JSON. The work of each is bounded, whatever the size of its subject.
namespace weft::namenode::browse {

/// The status of a file or directory. `policy_id` is its own or inherited policy.
Result<boost::json::object> DescribeEntry(const View& view, const Inode& inode,
                                          std::uint32_t policy_id);

/// A directory's entries from the name `from` on, with the permissions of getListing.
Result<boost::json::object> DescribeChildren(const View& view, const Path& directory,
                                             const std::string& from);

/// A file's blocks from the index `first` on, with the permissions of getBlockLocations.
Result<boost::json::object> DescribeBlocks(const View& view, const Path& file, std::uint64_t first,
                                           bool only_unhealthy);

}  // namespace weft::namenode::browse
