#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/minicluster/cluster.h"
#include "support/temp_dir.h"
#include "weft/file_system.h"

namespace weft::test {

/// Real daemons on loopback, ready when the constructor returns and killed with this object. They
/// are named nn0, jn0... and dn0... Any failure here throws, which fails the test; a failed test
/// prints the end of each log.
class MiniCluster {
 public:
  using Names = std::vector<std::string>;
  using Settings = std::map<std::string, std::string>;

  explicit MiniCluster(const cli::MiniClusterShape& shape);
  ~MiniCluster();

  const FileSystem& fs() const { return fs_; }
  /// Another client, with settings of its own.
  FileSystem Connect(const Settings& settings = {}, const std::string& user = {}) const;

  const Names& daemons() const { return cluster_.daemons(); }
  /// `kill -9`; returns once they have ended.
  void Kill(const Names& names) const;
  void Stop(const Names& names) const;
  /// Returns once they listen and, if the NameNode runs, it counts every running DataNode.
  void Start(const Names& names) const;
  /// For SIGSTOP and SIGCONT.
  void Signal(const std::string& name, int signal) const;
  bool Runs(const std::string& name) const { return cluster_.Pid(name).has_value(); }

  /// The DataNode at a data-transfer address, as block locations give it.
  std::string DataNodeAt(std::string_view address) const;
  std::string AddressOf(const std::string& name) const;
  /// A daemon's folder; a DataNode's disks are disk0... in it.
  std::string HomeOf(const std::string& name) const { return cluster_.HomeOf(name); }

  void WriteFile(std::string_view path, std::string_view contents,
                 const CreateOptions& options = {}) const;
  Result<std::string> ReadFile(std::string_view path) const;

 private:
  TempDir directory_;
  cli::LocalCluster cluster_;
  FileSystem fs_;
};

}  // namespace weft::test
