#include "store_fixture.h"

#include <unistd.h>

#include "support/eventually.h"

namespace weft::datanode::store_test {

ReplicaName Named(std::int64_t id, std::uint64_t stamp) {
  return {kStorePool, BlockId(id), GenerationStamp(stamp)};
}

Reopening Restamp(std::int64_t id, std::uint64_t from, std::uint64_t to, std::uint64_t min_length) {
  return {.name = Named(id, from), .new_stamp = GenerationStamp(to), .min_length = min_length};
}

Result<std::unique_ptr<ReplicaStore>> OpenStore(Disk& disk, const std::string& directories,
                                                std::uint64_t reserved_bytes) {
  return OpenStore(disk, directories,
                   {{"dfs.datanode.du.reserved", std::to_string(reserved_bytes)}});
}

Result<std::unique_ptr<ReplicaStore>> OpenStore(
    Disk& disk, const std::string& directories,
    const std::map<std::string, std::string>& settings) {
  Config config;
  RETURN_IF_ERROR(config.Set("dfs.datanode.data.dir", directories));
  for (const auto& [key, value] : settings) RETURN_IF_ERROR(config.Set(key, value));
  return ReplicaStore::Open(config, disk);
}

void Overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) {
  Must(Must(LocalDisk().Open(path, OpenMode::kReadWrite))->WriteAt(offset, AsBytes(bytes)));
}

Result<void> Send(ReplicaWriter& writer, std::string_view data, std::size_t from, std::size_t to) {
  const ec::ChecksumSpec checksum = writer.checksum();
  const std::size_t packet_bytes = RoundUp(kJavaPacketBytes, checksum.chunk_bytes);
  data = data.substr(0, to);
  for (std::size_t at = from; at < data.size(); at += packet_bytes) {
    const ByteView packet = AsBytes(data.substr(at, packet_bytes));
    std::vector<std::uint8_t> sums(checksum.SumsBytes(packet.size()));
    ec::ComputeChecksums(checksum, packet, sums);
    RETURN_IF_ERROR(writer.Append(at, packet, sums));
  }
  return {};
}

Result<std::string> ReadVerified(const ReplicaReader& reader) {
  std::string data(reader.info().length, '\0');
  std::vector<std::uint8_t> sums(reader.checksum().SumsBytes(data.size()));
  RETURN_IF_ERROR(reader.Read(0, AsMutableBytes(data)));
  RETURN_IF_ERROR(reader.ReadSums(0, sums));
  RETURN_IF_ERROR(ec::VerifyChecksums(reader.checksum(), AsBytes(data), sums));
  std::string sent(data.size(), '\0');
  const auto [descriptor, offset] = reader.file();
  if (pread(descriptor, sent.data(), sent.size(), static_cast<off_t>(offset)) < 0 || sent != data) {
    return Fail(Code::kIo, "the descriptor gives other bytes");
  }
  return data;
}

testing::AssertionResult Holds(ReplicaStore& store, const ReplicaName& name,
                               std::string_view data) {
  const auto reader = store.Read(name);
  if (!reader) return test::IsOk(reader);
  const auto read = ReadVerified(**reader);
  if (!read) return test::IsOk(read);
  if (*read != data) {
    return testing::AssertionFailure() << read->size() << " bytes differ from " << data.size();
  }
  const ReplicaInfo& info = (*reader)->info();
  if (info.crc32c != ec::Crc32c(AsBytes(data))) {
    return testing::AssertionFailure() << "the CRC32C of the content is wrong";
  }
  return testing::AssertionSuccess();
}

std::map<std::string, std::uint64_t> FilesUnder(const std::string& directory) {
  std::map<std::string, std::uint64_t> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    std::error_code not_a_file;
    const std::uint64_t size = entry.file_size(not_a_file);
    if (!not_a_file) files[entry.path()] = size;
  }
  return files;
}

std::uint64_t BytesUnder(const std::string& directory) {
  std::uint64_t bytes = 0;
  for (const auto& [path, size] : FilesUnder(directory)) bytes += size;
  return bytes;
}

void CopyDisk(const std::string& from, const std::string& to) {
  std::filesystem::create_directory(to);
  std::vector<std::filesystem::directory_entry> entries(
      std::filesystem::recursive_directory_iterator(from), {});
  // A log's mark is never ahead of the log.
  std::ranges::stable_partition(entries, [](const auto& entry) {
    std::error_code removed;
    return entry.is_directory(removed) || entry.path().extension() == ".synced";
  });
  for (const auto& entry : entries) {
    // The store may be running, and remove an idle slot between the listing and the copy.
    std::error_code removed;
    const std::string copy = to + entry.path().string().substr(from.size());
    if (entry.is_directory(removed)) {
      std::filesystem::create_directory(copy);
    } else {
      std::filesystem::copy_file(entry.path(), copy, removed);
    }
  }
}

void StoreFixture::Restart() {
  store.reset();
  store = Must(OpenStore(disk, root));
  store->SetListener([this](const ReplicaChange& change) {
    const std::scoped_lock lock(changes_mutex);
    changes.push_back(change);
  });
}

void StoreFixture::Crash(std::unique_ptr<ReplicaWriter> writer,
                         const std::function<void()>& damage) {
  CopyDisk(root, temp / "image");
  writer.reset();
  store.reset();
  std::filesystem::remove_all(root);
  std::filesystem::rename(temp / "image", root);
  damage();
  Restart();
}

std::unique_ptr<ReplicaWriter> StoreFixture::Begin(std::int64_t id, std::string_view data,
                                                   ec::ChecksumSpec checksum) {
  auto writer = Must(store->Create({.name = Named(id), .checksum = checksum}));
  Must(Send(*writer, data));
  return writer;
}

ReplicaInfo StoreFixture::Put(std::int64_t id, std::string_view data, ec::ChecksumSpec checksum) {
  return Must(Begin(id, data, checksum)->Finalize());
}

std::unique_ptr<ReplicaWriter> StoreFixture::Copy(const ReplicaName& name, std::string_view data) {
  auto writer = Must(store->Create({.name = name, .temporary = true}));
  Must(Send(*writer, data));
  return writer;
}

Result<ReplicaInfo> StoreFixture::Recover(std::int64_t id, std::uint64_t recovery,
                                          std::uint64_t length) {
  RETURN_IF_ERROR(store->Fence(Named(id), GenerationStamp(recovery)));
  return store->Settle(Named(id, recovery), length);
}

bool StoreFixture::ComesToHoldOnly(std::size_t bytes) const {
  return test::Eventually([&] {
    return BytesUnder(root + "/blocks") + BytesUnder(root + "/packs") +
               BytesUnder(root + "/slots") <=
           bytes * 11 / 10;
  });
}

Result<void> StoreFixture::Delete(const std::vector<ReplicaName>& names) {
  return store->Delete(store->Usage().front().disk_id, names);
}

std::vector<ReplicaInfo> StoreFixture::Listed() {
  return Must(store->List(store->Usage().front().disk_id, kStorePool, std::nullopt, SIZE_MAX));
}

std::vector<ReplicaChange> StoreFixture::TakeChanges() {
  const std::scoped_lock lock(changes_mutex);
  return std::exchange(changes, {});
}

std::string StoreFixture::DataFile(std::int64_t id) const {
  return fmt::format("{}/blocks/{}/0/0/blk_{}", root, kStorePool, id);
}

std::vector<std::string> StoreFixture::Unsynced() const {
  std::vector<std::string> paths = disk.Unsynced();
  std::erase_if(paths, [&](const std::string& path) { return path.starts_with(root + "/slots"); });
  return paths;
}

}  // namespace weft::datanode::store_test
