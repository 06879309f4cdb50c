#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <string>

#include "cluster/chaos/crew.h"
#include "cluster/mini_cluster.h"

namespace weft::test::chaos {

/// Writers that create, flush, sync, append to, truncate, abandon and delete files of their own,
/// replicated and striped, and readers that check every byte of any file, as it grows too. No error
/// may reach one. A writer's step leaves all its files closed.
class DataWorkload {
 public:
  /// Every file survives the loss of this many DataNodes.
  static constexpr std::size_t kTolerance = 2;
  static constexpr std::size_t kFilesOfAWriter = 4;

  /// For the cluster: small blocks, and quick judgements of DataNodes.
  static cli::SiteSettings Settings();

  DataWorkload(const MiniCluster& cluster, std::uint64_t seed);

  Crew& crew() { return crew_; }
  /// The contents by path, while the crew is at rest.
  std::map<std::string, std::string> Files();
  /// Stops the clients, and reads and deletes every file.
  Result<void> Finish();
  /// How often the clients have done what, after Finish.
  std::map<std::string, int> deeds() const;

 private:
  struct File {
    std::string path;
    bool is_striped = false;
    /// Readers share it. Creation, truncation, recovery and deletion take bytes back, so they wait.
    std::shared_mutex rewriting{};
    bool exists = false;

    std::mutex mutex{};  // Guards the two below.
    /// All that its writer has begun to write.
    std::string sent{};
    /// How much of that every reader must find.
    std::size_t promised = 0;
  };

  struct Client {
    FileSystem fs;
    std::mt19937_64 random;
    std::map<std::string, int> deeds{};

    bool OneIn(unsigned count) { return random() % count == 0; }
    void Note(std::string_view deed, const File& file);
  };

  /// Returns the length that it found.
  static Result<std::size_t> Verify(const FileSystem& fs, File& file);
  Result<void> ReadAny(Client& reader);
  Result<void> Change(Client& writer, File& file);
  Result<void> Create(Client& writer, File& file);
  Result<void> Write(Client& writer, File& file, std::unique_ptr<OutputStream> stream);
  Result<void> Recover(Client& writer, File& file, std::unique_ptr<OutputStream> stream);
  Result<void> Truncate(Client& writer, File& file);

  /// Takes the others' leases, and checks on their promises.
  const FileSystem stranger_;
  std::string policy_;
  std::deque<File> files_;
  std::deque<Client> clients_;
  Crew crew_;
};

}  // namespace weft::test::chaos
