#pragma once

#include <condition_variable>

#include "store_fixture.h"
#include "support/eventually.h"
#include "watched_disk.h"

namespace weft::datanode::store_test {

/// A store on disks named by letters, each of which can be made to fail or to hang.
class SeveralDisks : public testing::Test {
 public:
  ~SeveralDisks() override;

 protected:
  using Settings = std::map<std::string, std::string>;
  static constexpr int kHealthy = 0;
  static constexpr int kHung = -1;

  std::string PathOf(char name) const { return temp / std::string(1, name); }
  std::string Directories(std::string_view names) const;
  Result<void> Open(std::string_view names, const Settings& settings = {});
  /// Every call to the disk then gives this errno.
  void SetHealth(char name, int health);
  /// Calls for this path hang, until its disk is given a health.
  void HangOn(const std::string& path);
  /// Waits for a call to hang on this path.
  [[nodiscard]] bool Hangs(std::string_view part_of_path);

  /// The disks in service.
  std::string Names() const;
  std::string IdOf(char name) const;
  std::unique_ptr<ReplicaWriter> BeginOn(char name, NewReplica request,
                                         std::string_view data) const;
  void PutOn(char name, const ReplicaName& replica, std::string_view data) const;
  std::size_t CountOn(char name) const;
  std::vector<DiskChange> DiskChanges();

  /// Never destroyed, like a real disk: a thread that the store gave up may outlast the test.
  struct Hardware {
    static Hardware& Make(const std::string& root);
    char NameOf(const std::string& path) const { return path.at(root.size() + 1); }
    Result<void> Admit(const std::string& path);

    std::string root;
    WatchedDisk disk{WatchedDisk::Gate([this](const std::string& path) { return Admit(path); })};
    std::mutex mutex;  // Guards all below.
    std::condition_variable healed;
    std::map<char, int> healths;
    std::map<char, std::string> only_path;
    std::string hung_paths;
  };

  test::TempDir temp;
  Hardware& hardware = Hardware::Make(temp.path());
  WatchedDisk& disk = hardware.disk;
  std::unique_ptr<ReplicaStore> store;

 private:
  std::mutex changes_mutex_;
  std::vector<DiskChange> disk_changes_;
};

}  // namespace weft::datanode::store_test
