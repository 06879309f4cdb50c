#include "cluster/chaos/workload.h"

#include "common/bytes.h"
#include "common/host.h"
#include "common/taken.h"
#include "hadoop/client_namenode.pb.h"
#include "support/pattern.h"
#include "support/results.h"
#include "wire/ipc.h"
#include "wire/ipc_client.h"

namespace weft::test::chaos {
namespace {

constexpr int kClientCount = 6;
// The others read from observers: one after an msync, and the last by its state id alone.
constexpr int kClientsOfTheActive = 4;
constexpr int kSharedDirectories = 2;
constexpr int kNamesInDirectory = 4;
constexpr std::size_t kFilesKept = 4;
constexpr int kStepsForEachFile = 25;
constexpr std::chrono::milliseconds kWitnessPause{10};
// Under a lease, so that a NameNode which wakes finds a read from after it was deposed.
constexpr std::chrono::milliseconds kWitnessPatience{300};
constexpr const char* kFilesDirectory = "/files";

std::string PrivateDirectory(int client) { return fmt::format("/private-{}", client); }
std::string SharedDirectory(std::uint64_t number) { return fmt::format("/shared-{}", number); }
std::string FilePath(int client, std::uint32_t seed) {
  return fmt::format("{}/{}-{}", kFilesDirectory, client, seed);
}
std::string FileContents(std::uint32_t seed) { return Pattern(1 + (seed % (20 * kKiB)), seed); }

/// An entry's mark is its mode, which it has from the start and keeps through renames.
std::string Description(bool is_directory, unsigned mode) {
  return fmt::format("{}{:o}", is_directory ? 'd' : 'f', mode);
}
std::uint16_t ModeIn(const std::string& description) {
  return std::stoi(description.substr(1), nullptr, 8);
}

std::string RandomName(std::mt19937_64& random) {
  return fmt::format("n{}", random() % kNamesInDirectory);
}

Call RandomCall(std::mt19937_64& random) {
  Call call{static_cast<Verb>(random() % (static_cast<int>(Verb::kList) + 1)), RandomName(random)};
  call.argument = call.verb == Verb::kRename ? RandomName(random) : "";
  if (call.verb == Verb::kMkdir || call.verb == Verb::kCreate) {
    call.argument = Description(call.verb == Verb::kMkdir, random() % 01000);
  }
  return call;
}

/// The refusals that the model knows are answers; any other failure stays one.
Result<std::string> AnswerOf(const Result<void>& outcome) {
  if (outcome) return kDone;
  const Error& error = outcome.error();
  if (error.code() == Code::kNotFound) return kAbsent;
  const bool taken = IsNameTaken(error.code()) ||
                     error.message().find("must both be directories") != std::string::npos;
  if (taken) return kTaken;
  return error;
}

Result<void> CreateEmpty(const FileSystem& fs, const std::string& path, std::uint16_t mode) {
  ASSIGN_OR_RETURN(const auto file, fs.Create(path, {.create_parents = false, .mode = mode}));
  const Result<void> closed = file->Close();
  // Another client may have deleted it already.
  const bool deleted =
      !closed && path.starts_with("/shared") &&
      (closed.error().code() == Code::kNotFound || closed.error().code() == Code::kLeaseExpired);
  if (closed || deleted) return {};
  return Fail(Code::kIo, "closing it: {}", closed.error().message());
}

Result<Entries> EntriesOf(const FileSystem& fs, const std::string& directory) {
  ASSIGN_OR_RETURN(const auto statuses, fs.List(directory));
  Entries entries;
  for (const FileStatus& status : statuses) {
    entries[status.path.substr(status.path.rfind('/') + 1)] =
        Description(status.is_directory(), status.mode);
  }
  return entries;
}

Result<std::string> Perform(const FileSystem& fs, const std::string& directory, const Call& call) {
  const std::string path = directory + "/" + call.name;
  switch (call.verb) {
    case Verb::kMkdir:
      return AnswerOf(fs.Mkdirs(path, ModeIn(call.argument), false));
    case Verb::kCreate:
      return AnswerOf(CreateEmpty(fs, path, ModeIn(call.argument)));
    case Verb::kRename:
      return AnswerOf(fs.Rename(path, directory + "/" + call.argument));
    case Verb::kDelete:
      return AnswerOf(fs.Delete(path));
    case Verb::kStat: {
      const Result<FileStatus> status = fs.Stat(path);
      if (!status) return AnswerOf(status.error());
      return Description(status->is_directory(), status->mode);
    }
    case Verb::kList:
      break;
  }
  ASSIGN_OR_RETURN(const Entries entries, EntriesOf(fs, directory));
  return Describe(entries);
}

Result<std::string> StatOn(wire::IpcClient& namenode, const std::string& path) {
  hadoop::PathRequest request;
  request.set_src(path);
  hadoop::FileStatusResponse status;
  RETURN_IF_ERROR(namenode.Call("getFileInfo", request, status));
  if (!status.has_fs()) return kAbsent;
  return Description(status.fs().file_type() == hadoop::FileStatus::IS_DIR,
                     status.fs().permission().perm());
}

Result<void> VerifyFile(const FileSystem& fs, int client, std::uint32_t seed) {
  const std::string path = FilePath(client, seed);
  ASSIGN_OR_RETURN(const std::string contents, ReadFile(fs, path));
  if (contents == FileContents(seed)) return {};
  return Fail(Code::kChecksum, "{} reads back as {} other bytes", path, contents.size());
}

/// Writes a file, reads it and the oldest back, and deletes that one.
Result<void> TurnFilesOver(const FileSystem& fs, int client, std::deque<std::uint32_t>& seeds) {
  const std::uint32_t seed = seeds.empty() ? client : (seeds.back() * 1'664'525U) + 1'013'904'223U;
  ASSIGN_OR_RETURN(const auto file, fs.Create(FilePath(client, seed)));
  RETURN_IF_ERROR(file->Write(FileContents(seed)));
  RETURN_IF_ERROR(file->Close());
  seeds.push_back(seed);
  RETURN_IF_ERROR(VerifyFile(fs, client, seed));
  if (seeds.size() <= kFilesKept) return {};
  RETURN_IF_ERROR(VerifyFile(fs, client, seeds.front()));
  RETURN_IF_ERROR(fs.Delete(FilePath(client, seeds.front())));
  seeds.pop_front();
  return {};
}

Result<void> RequireNames(const FileSystem& fs, const std::string& directory,
                          const std::set<std::string>& expected) {
  ASSIGN_OR_RETURN(const auto statuses, fs.List(directory));
  std::set<std::string> found;
  for (const FileStatus& status : statuses) found.insert(status.path);
  if (found == expected) return {};
  return Fail(Code::kIo, "found {}, where the model has {}", fmt::join(found, " "),
              fmt::join(expected, " "));
}

}  // namespace

Workload::Workload(const MiniCluster& cluster, std::uint64_t seed) {
  for (int id = 0; id < kClientCount; ++id) {
    const bool by_state_id = id == kClientCount - 1;
    MiniCluster::Settings settings;
    if (id >= kClientsOfTheActive) settings = ObserverReads(!by_state_id);
    // Observers come and go much faster here than the default expects.
    settings["dfs.client.failover.observer.probe.retry.period"] = "500ms";
    settings["fs.permissions.umask-mode"] = "000";
    clients_.emplace_back(id, cluster.Connect(settings), !by_state_id, std::mt19937_64(seed + id));
    histories_[PrivateDirectory(id)];
  }
  for (int i = 0; i < kSharedDirectories; ++i) histories_[SharedDirectory(i)];
  for (const auto& [directory, history] : histories_) Must(cluster.fs().Mkdirs(directory));
  Must(cluster.fs().Mkdirs(kFilesDirectory));
  for (Client& client : clients_) crew_.Add([this, &client] { return Step(client); });
  for (int id = kClientCount; const std::string& name : cluster.DaemonsOf("nn")) {
    AddWitness(id++, Must(cluster.local().EndpointOf(name)));
  }
}

void Workload::AddWitness(int id, const Address& namenode) {
  const auto connection = std::make_shared<wire::IpcClient>(
      wire::IpcClient::Options{.server = namenode,
                               .protocol = std::string(wire::kClientProtocol),
                               .user = SystemUserName(),
                               .connect_timeout = kWitnessPatience,
                               .call_timeout = kWitnessPatience});
  const auto read = [this, id, connection, random = std::mt19937_64(id)]() mutable -> Result<void> {
    std::this_thread::sleep_for(kWitnessPause);
    const std::string directory =
        PrivateDirectory(static_cast<int>(random() % kClientsOfTheActive));
    const Call call{Verb::kStat, RandomName(random)};
    History& history = histories_.at(directory);
    history.Start(id, call);
    const auto answer = StatOn(*connection, directory + "/" + call.name);
    if (!answer) {
      history.Withdraw(id);
      return {};
    }
    ++witnessed_reads_;
    return history.End(id, *answer);
  };
  crew_.Add(read, /*counted=*/false);
}

Result<void> Workload::Step(Client& client) {
  if (client.random() % kStepsForEachFile == 0) {
    return TurnFilesOver(client.fs, client.id, client.files);
  }
  const bool shared = client.sees_others_at_once && client.random() % 4 != 0;
  const std::string directory =
      shared ? SharedDirectory(client.random() % kSharedDirectories) : PrivateDirectory(client.id);
  return Record(client, directory, RandomCall(client.random));
}

Result<void> Workload::Record(const Client& client, const std::string& directory,
                              const Call& call) {
  History& history = histories_.at(directory);
  history.Start(client.id, call);
  Result<std::string> answer = Perform(client.fs, directory, call);
  if (!answer) return answer.error().While(directory + "/" + call.name);
  const Result<void> explained = history.End(client.id, *std::move(answer));
  if (!explained) return explained.error().While(directory);
  return {};
}

Result<void> Workload::Finish() {
  RETURN_IF_ERROR(crew_.Stop());
  return CompareWithModel();
}

Result<void> Workload::CompareWithModel() {
  const Client& reader = clients_.front();
  std::set<std::string> directories = {kFilesDirectory};
  for (const auto& [directory, history] : histories_) {
    directories.insert(directory);
    RETURN_IF_ERROR(Record(reader, directory, {Verb::kList}));
  }
  std::set<std::string> files;
  for (const Client& client : clients_) {
    for (const std::uint32_t seed : client.files) {
      files.insert(FilePath(client.id, seed));
      RETURN_IF_ERROR(VerifyFile(reader.fs, client.id, seed));
    }
  }
  RETURN_IF_ERROR(RequireNames(reader.fs, "/", directories));
  return RequireNames(reader.fs, kFilesDirectory, files);
}

}  // namespace weft::test::chaos
