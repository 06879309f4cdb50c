#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "namenode/browse/describe.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
#include "namenode/store/keys.h"

namespace weft::namenode::browse {
namespace {

constexpr std::size_t kEntriesOnBrowsedPage = 100;

}  // namespace

Result<boost::json::object> DescribeEntry(const View& view, const Inode& inode,
                                          std::uint32_t policy_id) {
  const proto::Inode& row = inode.row;
  boost::json::object entry{{"name", inode.name},   {"directory", inode.is_directory()},
                            {"owner", row.owner()}, {"group", row.group()},
                            {"mode", row.mode()},   {"modified", row.modified()}};
  if (inode.is_directory()) {
    entry["children"] = row.directory().children();
  } else {
    entry["length"] = inode.length();
    entry["storedBytes"] = row.file().stored_bytes();
    entry["blockSize"] = row.file().block_bytes();
    entry["blocks"] = row.file().blocks();
    entry["replication"] = row.file().replication();
    entry["open"] = inode.is_open();
  }
  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), policy_id));
  if (policy) {
    entry["policy"] = {{"name", policy->name},
                       {"dataUnits", policy->data_units},
                       {"parityUnits", policy->parity_units}};
  }
  return entry;
}

Result<boost::json::object> DescribeChildren(const View& view, const Path& directory,
                                             const std::string& from) {
  RETURN_IF_ERROR(RequireAccess(view, directory, kRead | kExecute));
  const InodeId parent = directory.last().id();
  const std::uint32_t inherited = PolicyIdOf(directory);
  boost::json::object page{{"next", nullptr}};
  boost::json::array entries;
  const auto add = [&](Inode& child) -> Result<bool> {
    if (entries.size() == kEntriesOnBrowsedPage) {
      page["next"] = child.name;
      return false;
    }
    ASSIGN_OR_RETURN(auto entry, DescribeEntry(view, child, PolicyIdOf(child.row, inherited)));
    entries.emplace_back(std::move(entry));
    return true;
  };
  ASSIGN_OR_RETURN(auto named, view.rows().Find<proto::Inode>(EntryKey(parent, from)));
  if (named) {
    Inode first{.parent = parent, .name = from, .row = *std::move(named)};
    RETURN_IF_ERROR(add(first));
  }
  if (directory.last().has_children())
    RETURN_IF_ERROR(ScanChildren(view.rows(), parent, from, add));
  page["entries"] = std::move(entries);
  return page;
}

}  // namespace weft::namenode::browse
