#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/minicluster/cluster.h"
#include "cluster/network.h"
#include "support/temp_dir.h"
#include "weft/file_system.h"

namespace weft::test {

/// Relayed links pass through a Network, which can cut them.
enum class Links : std::uint8_t { kDirect, kRelayed };

/// For a client of a cluster with several NameNodes.
cli::SiteSettings ObserverReads(bool msync_first);

/// Makes checkpoints and purges common, so that a NameNode that is away soon needs a peer's copy.
cli::SiteSettings FrequentPurges();

Result<std::string> ReadFile(const FileSystem& fs, std::string_view path);

/// Real daemons on loopback, ready when the constructor returns and killed with this object. They
/// are named nn0..., jn0... and dn0... Any failure here throws, which fails the test; a failed test
/// prints the end of each log, and copies the cluster into `$WEFT_FAILED_CLUSTERS` if that is set.
class MiniCluster {
 public:
  using Names = std::vector<std::string>;
  using Settings = std::map<std::string, std::string>;

  explicit MiniCluster(const cli::MiniClusterShape& shape, Links links = Links::kDirect);
  ~MiniCluster();

  const FileSystem& fs() const { return fs_; }
  const cli::LocalCluster& local() const { return cluster_; }
  /// With relayed links only.
  Network& network() const { return *network_; }
  /// Another client, with settings of its own.
  FileSystem Connect(const Settings& settings = {}, const std::string& user = {}) const;

  const Names& daemons() const { return cluster_.daemons(); }
  /// Those whose names start with `nn`, `jn` or `dn`.
  Names DaemonsOf(std::string_view prefix) const { return cluster_.DaemonsOf(prefix); }
  /// `kill -9`; returns once they have ended.
  void Kill(const Names& names) const;
  void Stop(const Names& names) const;
  /// Returns once they listen and, if a NameNode runs, one serves and counts every running
  /// DataNode.
  void Start(const Names& names) const;
  /// Returns once they listen.
  void Launch(const Names& names) const;
  /// Kills them and removes their data.
  void Wipe(const Names& names) const;
  /// Starts a blank JournalNode that is no member of the journal yet, and returns its name.
  std::string AddJournalNode();
  /// For a daemon's next start.
  void Configure(const std::string& name, const Settings& settings) const;
  /// Puts DataNodes in racks, by name, and restarts them.
  void SetRacks(const Settings& racks) const;
  /// Gives every NameNode a JSON hosts file, and has those that run read it. `states` has
  /// DECOMMISSIONED or IN_MAINTENANCE for some DataNodes, by name; the others are in service.
  void SetAdminStates(const Settings& states) const;
  /// As the active NameNode reports it.
  AdminState AdminStateOf(const std::string& name) const;
  /// For SIGSTOP and SIGCONT.
  void Signal(const std::string& name, int signal) const;
  bool Runs(const std::string& name) const { return cluster_.Pid(name).has_value(); }

  /// Waits until one of these NameNodes, by default of any, says that it is active.
  std::string Active(const Names& among = {}) const;
  /// The NameNodes but `name`.
  Names NameNodesBut(const std::string& name) const;
  Result<proto::HaState> StateOf(const std::string& name) const { return cluster_.StateOf(name); }

  /// The DataNode at a data-transfer address, as block locations give it.
  std::string DataNodeAt(std::string_view address) const;
  std::string AddressOf(const std::string& name) const;
  /// A daemon's folder; a DataNode's disks are disk0... in it.
  std::string HomeOf(const std::string& name) const { return cluster_.HomeOf(name); }

  void WriteFile(std::string_view path, std::string_view contents,
                 const CreateOptions& options = {}) const;
  Result<std::string> ReadFile(std::string_view path) const;

 private:
  void RefreshNodes(const Settings& settings) const;
  void TearDown(bool failed) const;

  TempDir directory_;
  cli::LocalCluster cluster_;
  std::unique_ptr<Network> network_;
  FileSystem fs_;
};

}  // namespace weft::test
