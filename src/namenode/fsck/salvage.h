#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/bytes.h"
#include "weft/file_system.h"

namespace weft::namenode::fsck {

inline constexpr std::string_view kLostAndFound = "/lost+found";

/// The remains of one file, on their way to a directory in /lost+found: each run of bytes as a file
/// named 0, 1, ..., and `_offsets` to say where each lay. Only its user can read them. Destroyed
/// without a Commit, it removes what it wrote.
class Salvage {
 public:
  static Result<std::unique_ptr<Salvage>> Begin(const FileSystem& fs);
  ~Salvage();

  /// In rising order.
  Result<void> Add(std::uint64_t offset, ByteView bytes);
  /// Gives the directory its name, which must be free. All of it is durable by then.
  Result<void> Commit(const std::string& target);

 private:
  Salvage(FileSystem fs, std::string directory)
      : fs_(std::move(fs)), directory_(std::move(directory)) {}

  Result<std::unique_ptr<OutputStream>> Create(std::string_view name) const;
  Result<void> EndRun();

  const FileSystem fs_;
  std::string directory_;  // Empty once committed.
  std::unique_ptr<OutputStream> run_;
  std::uint64_t runs_ = 0;  // That have ended.
  std::uint64_t run_begin_ = 0;
  std::uint64_t run_end_ = 0;
  std::string offsets_;
};

}  // namespace weft::namenode::fsck
