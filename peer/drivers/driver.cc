// Answers the line protocol of peer/README.md with libweft. Driver.java does the same with Hadoop's
// client.

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/result.h"
#include "common/text.h"
#include "request.h"
#include "stream_commands.h"
#include "weft/batch.h"
#include "weft/file_system.h"

namespace weft::driver {
namespace {

constexpr std::size_t kSmallFileBytes = 64 * kKiB;
constexpr std::size_t kSmallReadBytes = 4 * kKiB;
constexpr const char* kRenamedSuffix = "-moved";

Reply Said(const Result<bool>& answer) {
  RETURN_IF_ERROR(answer);
  return Fields{*answer ? "true" : "false"};
}

Reply Stat(const Request& request) {
  ASSIGN_OR_RETURN(const FileStatus status, request.fs.Stat(request.path()));
  return Fields{std::to_string(status.length),
                status.ec_policy ? status.ec_policy->name : std::to_string(status.replication)};
}

Reply Locate(const Request& request) {
  ASSIGN_OR_RETURN(const auto blocks, request.fs.Locate(request.path()));
  Fields fields;
  for (const BlockLocation& block : blocks) {
    fields.push_back(fmt::format("{} {} {}", block.offset, block.length, block.generation_stamp));
    for (const ReplicaLocation& replica : block.replicas) {
      fields.back() += fmt::format(" {}@{}", replica.index, replica.address);
    }
  }
  return fields;
}

Reply Checksum(const Request& request) {
  const ChecksumMode mode = request.arguments.at(1) == "COMPOSITE_CRC" ? ChecksumMode::kCompositeCrc
                                                                       : ChecksumMode::kMd5Md5Crc;
  const std::uint64_t length = request.arguments.size() > 2 ? request.number(2) : UINT64_MAX;
  ASSIGN_OR_RETURN(const auto checksum, request.fs.Checksum(request.path(), mode, length));
  if (!checksum) return Fields();
  return Fields{checksum->algorithm, absl::BytesToHexString(checksum->bytes)};
}

Reply AddPolicy(const Request& request) {
  const std::array policies{EcPolicy{.codec = request.arguments.at(0),
                                     .data_units = static_cast<int>(request.number(1)),
                                     .parity_units = static_cast<int>(request.number(2)),
                                     .cell_bytes = static_cast<std::uint32_t>(request.number(3))}};
  ASSIGN_OR_RETURN(const auto added, request.fs.admin().AddEcPolicies(policies));
  const auto& [policy, refusal] = added.at(0);
  if (refusal) return Error(Code::kInvalidArgument, *refusal);
  return Fields{policy.name};
}

/// As `repeat`, but from one thread, with so many calls in flight.
Reply RunBatch(const Request& request) {
  Batch batch(request.fs, request.number(3));
  using Add = std::function<void(const std::string&)>;
  const std::map<std::string, Add> operations = {
      {"mkdir", [&](const std::string& path) { batch.Mkdirs(path); }},
      {"create", [&](const std::string& path) { batch.CreateEmpty(path); }},
      {"stat", [&](const std::string& path) { batch.Stat(path, {}); }},
      {"list", [&](const std::string& /*entry*/) { batch.List(request.path(), {}); }},
      {"rename", [&](const std::string& path) { batch.Rename(path, path + kRenamedSuffix); }},
      {"delete", [&](const std::string& path) { batch.Delete(path, {}, /*recursive=*/true); }}};
  const Add& add = operations.at(request.arguments.at(1));
  for (std::uint64_t i = 0, count = request.number(2); i < count; ++i) {
    add(absl::StrCat(request.path(), "/", i));
  }
  return Done(batch.Wait());
}

class Driver {
 public:
  Driver() : load_(kLoadBytes) {
    std::ranges::copy(Pattern(kLoadSeed, 0, kLoadBytes), load_.data());
  }

  Reply Answer(const Fields& fields) {
    ASSIGN_OR_RETURN(const FileSystem fs, Connect(fields.at(0), fields.at(1)));
    const std::string& command = fields.at(2);
    const Request request{.fs = fs, .arguments = {fields.begin() + 3, fields.end()}};
    if (auto reply = streams_[{fields[0], fields[1]}].Answer(command, request)) return *reply;
    if (command == "truncate") return Said(fs.Truncate(request.path(), request.number(1)));
    if (command == "concat") {
      return Done(fs.Concat(request.path(), std::span(request.arguments).subspan(1)));
    }
    if (command == "set-replication") {
      return Done(fs.SetReplication(request.path(), static_cast<int>(request.number(1))));
    }
    if (command == "recover-lease") return Said(fs.RecoverLease(request.path()));
    if (command == "is-closed") return Said(fs.IsFileClosed(request.path()));
    if (command == "verify") return Verify(request);
    if (command == "verify-at") return VerifyAt(request);
    if (command == "stat") return Stat(request);
    if (command == "locate") return Locate(request);
    if (command == "checksum") return Checksum(request);
    if (command == "remove") return Done(fs.Delete(request.path(), true));
    if (command == "add-policy") return AddPolicy(request);
    if (command == "enable-policy") return Done(fs.admin().EnableEcPolicy(request.arguments.at(0)));
    if (command == "pour") return Pour(request);
    if (command == "drain") return ReadAll(request, 0, std::nullopt);
    if (command == "random-reads") return RandomReads(request);
    if (command == "repeat") return Repeat(request);
    if (command == "batch") return RunBatch(request);
    return Fail(Code::kInvalidArgument, "unknown command {}", command);
  }

 private:
  Result<FileSystem> Connect(const std::string& directory, const std::string& user) {
    const std::pair key(directory, user);
    if (!clients_.contains(key)) {
      ASSIGN_OR_RETURN(const Config config, Config::Load(directory));
      ASSIGN_OR_RETURN(const FileSystem fs, FileSystem::Connect(config, {.user = user}));
      clients_.emplace(key, fs);
    }
    return clients_.at(key);
  }

  Reply Verify(const Request& request) {
    return ReadAll(request, request.number(2), request.number(1));
  }

  Reply ReadAll(const Request& request, std::size_t piece, std::optional<std::uint64_t> seed) {
    ASSIGN_OR_RETURN(const auto stream, request.fs.Open(request.path()));
    const MutableBytes buffer = sink_.Fit(piece == 0 ? stream->preferred_read_bytes() : piece);
    for (std::uint64_t total = 0;;) {
      ASSIGN_OR_RETURN(const std::size_t count, stream->Read(buffer));
      if (count == 0) return Fields{std::to_string(total)};
      if (seed) RETURN_IF_ERROR(Compare(buffer.first(count), *seed, total));
      total += count;
    }
  }

  Reply VerifyAt(const Request& request) {
    ASSIGN_OR_RETURN(const auto stream, request.fs.Open(request.path()));
    Fields counts;
    for (std::size_t i = 2; i < request.arguments.size(); i += 2) {
      const MutableBytes buffer = sink_.Fit(request.number(i + 1));
      ASSIGN_OR_RETURN(const std::size_t count, stream->ReadAt(request.number(i), buffer));
      RETURN_IF_ERROR(Compare(buffer.first(count), request.number(1), request.number(i)));
      counts.push_back(std::to_string(count));
    }
    return counts;
  }

  Result<void> PourInto(OutputStream& stream, std::uint64_t length) const {
    for (std::uint64_t done = 0; done < length; done += kLoadBytes) {
      RETURN_IF_ERROR(stream.Write(load_.bytes().first(std::min(kLoadBytes, length - done))));
    }
    return stream.Close();
  }

  Reply Pour(const Request& request) const {
    ASSIGN_OR_RETURN(const auto stream, Create(request));
    return Done(PourInto(*stream, request.number(3)));
  }

  Reply RandomReads(const Request& request) {
    ASSIGN_OR_RETURN(const auto stream, request.fs.Open(request.path()));
    const std::uint64_t places = stream->length() / kSmallReadBytes;
    for (std::uint64_t i = 0, count = request.number(1); i < count; ++i) {
      const std::uint64_t offset = Word(1, i) % places * kSmallReadBytes;
      RETURN_IF_ERROR(stream->ReadAt(offset, sink_.Fit(kSmallReadBytes)));
    }
    return Fields();
  }

  Result<void> Perform(const FileSystem& fs, const std::string& operation, const std::string& path,
                       AlignedBuffer& sink) const {
    if (operation == "mkdir") return fs.Mkdirs(path);
    if (operation == "stat") {
      RETURN_IF_ERROR(fs.Stat(path));
      return {};
    }
    if (operation == "list") {
      RETURN_IF_ERROR(fs.List(path));
      return {};
    }
    if (operation == "create") {
      ASSIGN_OR_RETURN(const auto stream, fs.Create(path));
      return stream->Close();
    }
    if (operation == "rename") return fs.Rename(path, path + kRenamedSuffix);
    if (operation == "delete") return fs.Delete(path, /*recursive=*/true);
    if (operation == "write") {
      ASSIGN_OR_RETURN(const auto stream, fs.Create(path));
      return PourInto(*stream, kSmallFileBytes);
    }
    if (operation != "read" && operation != "verify") {
      return Fail(Code::kInvalidArgument, "unknown operation {}", operation);
    }
    ASSIGN_OR_RETURN(const auto stream, fs.Open(path));
    const MutableBytes buffer = sink.Fit(kSmallFileBytes);
    ASSIGN_OR_RETURN(const std::size_t count, stream->Read(buffer));
    if (count != kSmallFileBytes) return Fail(Code::kIo, "{} has only {} bytes", path, count);
    return operation == "verify" ? Compare(buffer, kLoadSeed, 0) : Result<void>();
  }

  Reply Repeat(const Request& request) const {
    const std::string& operation = request.arguments.at(1);
    const std::uint64_t count = request.number(2);
    const std::uint64_t threads = request.number(3);
    const auto share = [&](std::uint64_t first) -> Result<void> {
      AlignedBuffer sink;
      for (std::uint64_t i = first; i < count; i += threads) {
        const std::string path =
            operation == "list" ? request.path() : absl::StrCat(request.path(), "/", i);
        RETURN_IF_ERROR(Perform(request.fs, operation, path, sink));
      }
      return {};
    };
    std::vector<std::future<Result<void>>> shares(threads);
    for (std::size_t i = 0; i < threads; ++i) shares[i] = std::async(std::launch::async, share, i);
    for (auto& outcome : shares) RETURN_IF_ERROR(outcome.get());
    return Fields();
  }

  AlignedBuffer load_;
  AlignedBuffer sink_;
  std::map<std::pair<std::string, std::string>, FileSystem> clients_;
  std::map<std::pair<std::string, std::string>, StreamCommands> streams_;
};

void Serve() {
  Driver driver;
  for (std::string line; std::getline(std::cin, line);) {
    const Reply reply = driver.Answer(absl::StrSplit(line, '\t'));
    std::cout << (reply ? "ok" : "error");
    const auto describe = [](const Error& error) {
      return Fields{fmt::format("Code {}", static_cast<int>(error.code())), error.message()};
    };
    for (const std::string& field : reply ? *reply : describe(reply.error())) {
      std::cout << '\t' << Printable(field);
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace weft::driver

int main() {
  try {
    weft::driver::Serve();
  } catch (const std::exception& bad_request) {
    std::cerr << "malformed request: " << bad_request.what() << '\n';
    return 1;
  }
}
