#include "several_disks.h"

#include <list>

namespace weft::datanode::store_test {

SeveralDisks::Hardware& SeveralDisks::Hardware::Make(const std::string& root) {
  static auto& kept = *new std::list<Hardware>;
  kept.emplace_back().root = root;
  return kept.back();
}

Result<void> SeveralDisks::Hardware::Admit(const std::string& path) {
  std::unique_lock lock(mutex);
  if (!path.starts_with(only_path[NameOf(path)])) return {};
  const int& health = healths[NameOf(path)];
  if (health == kHung) hung_paths += path;
  healed.wait(lock, [&] { return health != kHung; });
  if (health == kHealthy) return {};
  return SystemError(health, "using " + path);
}

// A disk that hung closes after the store has gone, and writes to its folder until then.
SeveralDisks::~SeveralDisks() {
  const auto touched = [this] { return std::scoped_lock(hardware.mutex), hardware.healths; }();
  for (const auto& [name, health] : touched) SetHealth(name, kHealthy);
  store.reset();
  for (const auto& entry : touched) {
    if (!std::filesystem::is_directory(PathOf(entry.first))) continue;
    EXPECT_TRUE(
        test::Eventually([&] { return LockDirectory(LocalDisk(), PathOf(entry.first)).ok(); }));
  }
}

std::string SeveralDisks::Directories(std::string_view names) const {
  std::string directories;
  for (const char name : names) directories += PathOf(name) + ",";
  return directories;
}

Result<void> SeveralDisks::Open(std::string_view names, const Settings& settings) {
  store.reset();
  ASSIGN_OR_RETURN(store, OpenStore(disk, Directories(names), settings));
  store->SetDiskListener([this](const DiskChange& change) {
    const std::scoped_lock lock(changes_mutex_);
    disk_changes_.push_back(change);
  });
  return {};
}

void SeveralDisks::SetHealth(char name, int health) {
  const std::scoped_lock lock(hardware.mutex);
  hardware.healths[name] = health;
  hardware.only_path.erase(name);
  hardware.healed.notify_all();
}

void SeveralDisks::HangOn(const std::string& path) {
  const std::scoped_lock lock(hardware.mutex);
  hardware.healths[hardware.NameOf(path)] = kHung;
  hardware.only_path[hardware.NameOf(path)] = path;
}

bool SeveralDisks::Hangs(std::string_view part_of_path) {
  return test::Eventually([&] {
    const std::scoped_lock lock(hardware.mutex);
    return hardware.hung_paths.find(part_of_path) != std::string::npos;
  });
}

std::string SeveralDisks::Names() const {
  std::string names;
  for (const DiskUsage& usage : store->Usage()) names += usage.directory.back();
  return names;
}

std::string SeveralDisks::IdOf(char name) const {
  for (const DiskUsage& usage : store->Usage()) {
    if (usage.directory == PathOf(name)) return usage.disk_id;
  }
  throw std::runtime_error(PathOf(name) + " is not in service");
}

std::unique_ptr<ReplicaWriter> SeveralDisks::BeginOn(char name, NewReplica request,
                                                     std::string_view data) const {
  request.disk_id = IdOf(name);
  auto writer = Must(store->Create(std::move(request)));
  Must(Send(*writer, data));
  return writer;
}

void SeveralDisks::PutOn(char name, const ReplicaName& replica, std::string_view data) const {
  Must(BeginOn(name, {.name = replica}, data)->Finalize());
}

std::size_t SeveralDisks::CountOn(char name) const {
  return Must(store->List(IdOf(name), kStorePool, std::nullopt, SIZE_MAX)).size();
}

std::vector<DiskChange> SeveralDisks::DiskChanges() {
  const std::scoped_lock lock(changes_mutex_);
  return disk_changes_;
}

}  // namespace weft::datanode::store_test
