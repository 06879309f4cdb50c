#include "cluster/chaos/data_workload.h"

#include "common/bytes.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test::chaos {
namespace {

constexpr std::size_t kWriters = 4;
constexpr std::size_t kReaders = 2;
constexpr std::uint32_t kChaosCellBytes = 64 * kKiB;
// Twice what goes into a pack.
constexpr std::size_t kChaosBlockBytes = 512 * kKiB;
constexpr std::size_t kLongestAppendedTo = 2 * kMiB;
constexpr int kMaxWritesPerOpening = 6;
// So that a fault is likely to find files open.
constexpr int kMaxMillisBetweenWrites = 60;

/// As often within a chunk as over several blocks, and now and then up to a boundary.
std::size_t LengthAfter(std::size_t offset, std::mt19937_64& random) {
  constexpr std::array<std::size_t, 5> kScales = {512, 8 * kKiB, kChaosCellBytes,
                                                  3 * kChaosCellBytes, kChaosBlockBytes};
  const std::size_t scale = kScales.at(random() % kScales.size());
  return random() % 4 == 0 ? scale - (offset % scale) : random() % (2 * scale);
}

Result<void> AwaitTrue(const std::function<Result<bool>()>& ask, std::string_view what) {
  Result<bool> answer = false;
  if (!Eventually([&] { return !(answer = ask()) || *answer; })) {
    return Fail(Code::kTimeout, "{} never ended", what);
  }
  if (!answer) return answer.error().While(what);
  return {};
}

Result<void> Doing(std::string_view what, const Result<void>& outcome) {
  return outcome ? outcome : outcome.error().While(what);
}

}  // namespace

cli::SiteSettings DataWorkload::Settings() {
  return {{"dfs.blocksize", std::to_string(kChaosBlockBytes)},
          {"dfs.namenode.fs-limits.min-block-size", "0"},
          // A DataNode is given up after 3 s.
          {"dfs.heartbeat.interval", "200ms"},
          {"dfs.namenode.heartbeat.recheck-interval", "500"},
          {"dfs.namenode.safemode.extension", "0"},
          {"dfs.datanode.scan.period.hours", "2s"},
          {"dfs.client.socket-timeout", "5000"},
          {"dfs.client.write.exclude.nodes.cache.expiry.interval.millis", "1000"}};
}

DataWorkload::DataWorkload(const MiniCluster& cluster, std::uint64_t seed)
    : stranger_(cluster.Connect()) {
  const std::array wanted = {EcPolicy{
      .codec = "rs", .data_units = 3, .parity_units = kTolerance, .cell_bytes = kChaosCellBytes}};
  policy_ = Must(stranger_.admin().AddEcPolicies(wanted)).at(0).policy.name;
  Must(stranger_.admin().EnableEcPolicy(policy_));
  for (std::size_t i = 0; i < kWriters * kFilesOfAWriter; ++i) {
    const bool is_striped = i % 2 == 1;
    files_.emplace_back(fmt::format("/{}-{}", is_striped ? "striped" : "replicated", i),
                        is_striped);
  }
  for (std::size_t id = 0; id < kWriters + kReaders; ++id) {
    Client& client = clients_.emplace_back(cluster.Connect(), std::mt19937_64(seed + id));
    crew_.Add([this, id, &client, turn = std::size_t{0}]() mutable {
      if (id >= kWriters) return ReadAny(client);
      File& file = files_[(id * kFilesOfAWriter) + (turn++ % kFilesOfAWriter)];
      return Doing(file.path, Change(client, file));
    });
  }
}

void DataWorkload::Client::Note(std::string_view deed, const File& file) {
  ++deeds[fmt::format("{} {}", deed, file.is_striped ? "striped" : "replicated")];
}

Result<std::size_t> DataWorkload::Verify(const FileSystem& fs, File& file) {
  std::unique_lock lock(file.mutex);
  const std::size_t promised = file.promised;
  lock.unlock();
  const Result<std::string> found = ReadFile(fs, file.path);
  if (!found) return found.error().While("reading");
  lock.lock();
  if (found->size() < promised) {
    return Fail(Code::kIo, "it has {} of the {} bytes promised", found->size(), promised);
  }
  if (file.sent.starts_with(*found)) return found->size();
  return Fail(Code::kChecksum, "byte {} of its {} has changed; {} were written",
              std::ranges::mismatch(*found, file.sent).in1 - found->begin(), found->size(),
              file.sent.size());
}

Result<void> DataWorkload::ReadAny(Client& reader) {
  std::this_thread::sleep_for(std::chrono::milliseconds(reader.random() % kMaxMillisBetweenWrites));
  File& file = files_[reader.random() % files_.size()];
  const std::shared_lock lock(file.rewriting);
  if (!file.exists) return {};
  reader.Note("read", file);
  const Result<std::size_t> length = Verify(reader.fs, file);
  if (!length) return length.error().While(file.path);
  return {};
}

Result<void> DataWorkload::Change(Client& writer, File& file) {
  if (!file.exists || file.promised > kLongestAppendedTo || writer.OneIn(4)) {
    return Create(writer, file);
  }
  if (!file.is_striped && writer.OneIn(3)) return Doing("truncating", Truncate(writer, file));
  writer.Note("append", file);
  auto stream = writer.fs.Append(file.path, {.new_block = file.is_striped || writer.OneIn(4)});
  if (!stream) return stream.error().While("opening to append");
  return Doing("appending", Write(writer, file, *std::move(stream)));
}

Result<void> DataWorkload::Create(Client& writer, File& file) {
  writer.Note("create", file);
  std::unique_lock rewriting(file.rewriting);
  if (file.exists && writer.OneIn(2)) RETURN_IF_ERROR(writer.fs.Delete(file.path));
  ASSIGN_OR_RETURN(auto stream,
                   writer.fs.Create(file.path, {.overwrite = true,
                                                .replication = kTolerance + 1,
                                                .ec_policy = file.is_striped ? policy_ : ""}));
  file.exists = true;
  file.sent.clear();
  file.promised = 0;
  rewriting.unlock();
  return Write(writer, file, std::move(stream));
}

Result<void> DataWorkload::Write(Client& writer, File& file, std::unique_ptr<OutputStream> stream) {
  const auto promise_all = [&]() -> Result<void> {
    std::unique_lock lock(file.mutex);
    file.promised = file.sent.size();
    lock.unlock();
    if (writer.OneIn(2)) RETURN_IF_ERROR(Verify(stranger_, file));
    return {};
  };
  for (auto left = 1 + (writer.random() % kMaxWritesPerOpening); left > 0; --left) {
    const std::string bytes =
        Pattern(LengthAfter(file.sent.size(), writer.random), writer.random());
    {
      const std::scoped_lock lock(file.mutex);
      file.sent += bytes;
    }
    RETURN_IF_ERROR(Doing("writing", stream->Write(bytes)));
    if (!file.is_striped && writer.OneIn(2)) {
      const bool sync = writer.OneIn(2);
      writer.Note(sync ? "hsync" : "hflush", file);
      RETURN_IF_ERROR(Doing("flushing", sync ? stream->Sync() : stream->Flush()));
      RETURN_IF_ERROR(promise_all());
    }
    std::this_thread::sleep_for(
        std::chrono::milliseconds(writer.random() % kMaxMillisBetweenWrites));
  }
  if (writer.OneIn(4)) return Recover(writer, file, std::move(stream));
  RETURN_IF_ERROR(Doing("closing", stream->Close()));
  return promise_all();
}

Result<void> DataWorkload::Recover(Client& writer, File& file,
                                   std::unique_ptr<OutputStream> stream) {
  writer.Note("recover", file);
  const std::scoped_lock rewriting(file.rewriting);
  // The writer has died, or is only taken for dead.
  if (writer.OneIn(2)) stream.reset();
  RETURN_IF_ERROR(AwaitTrue([&] { return stranger_.RecoverLease(file.path); }, "lease recovery"));
  ASSIGN_OR_RETURN(file.promised, Verify(stranger_, file));
  file.sent.resize(file.promised);
  if (stream && stream->Write("fenced") && stream->Close()) {
    return Fail(Code::kIo, "its old writer has closed it after lease recovery");
  }
  RETURN_IF_ERROR(Verify(stranger_, file));
  return {};
}

Result<void> DataWorkload::Truncate(Client& writer, File& file) {
  writer.Note("truncate", file);
  const std::scoped_lock rewriting(file.rewriting);
  file.promised -= std::min(file.promised, LengthAfter(0, writer.random));
  if (writer.OneIn(4)) file.promised = RoundDown(file.promised, kChaosBlockBytes);
  file.sent.resize(file.promised);
  ASSIGN_OR_RETURN(const bool done, writer.fs.Truncate(file.path, file.promised));
  if (!done) {
    RETURN_IF_ERROR(AwaitTrue([&] { return writer.fs.IsFileClosed(file.path); }, "its recovery"));
  }
  RETURN_IF_ERROR(Verify(stranger_, file));
  return {};
}

std::map<std::string, std::string> DataWorkload::Files() {
  std::map<std::string, std::string> contents;
  for (const File& file : files_) {
    if (file.exists) contents[file.path] = file.sent;
  }
  return contents;
}

Result<void> DataWorkload::Finish() {
  RETURN_IF_ERROR(crew_.Stop());
  for (File& file : files_) {
    RETURN_IF_ERROR(Verify(stranger_, file));
    RETURN_IF_ERROR(stranger_.Delete(file.path));
  }
  return {};
}

std::map<std::string, int> DataWorkload::deeds() const {
  std::map<std::string, int> all;
  for (const Client& client : clients_) {
    for (const auto& [deed, count] : client.deeds) all[deed] += count;
  }
  return all;
}

}  // namespace weft::test::chaos
