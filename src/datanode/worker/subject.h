#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "weft/ec_policy.h"
#include "weft/tasks.pb.h"

namespace weft::datanode {

using Places = std::vector<proto::PiecePlace>;
/// The CRC32C of pieces' contents, by index.
using PieceCrcs = std::map<int, std::uint32_t>;

/// The block or group that a task is about. A piece is a replica or an internal block: a replicated
/// block counts as a group of one data block and no parity.
class Subject {
 public:
  /// Of a task's sources, and of its targets.
  static constexpr int kMaxPlaces = 64;

  /// Refuses facts that make no sense.
  static Result<Subject> From(const std::string& pool, const proto::BlockFacts& facts);

  /// The first kMaxPlaces. Refuses a place for a piece that does not exist.
  Result<Places> Checked(const google::protobuf::RepeatedPtrField<proto::PiecePlace>& places) const;

  bool striped() const { return policy_.parity_units > 0; }
  const EcPolicy& policy() const { return policy_; }
  const hadoop::ExtendedBlock& block() const { return block_; }
  bool IsData(int index) const { return index < policy_.data_units; }

  /// With its own id and length.
  hadoop::ExtendedBlock Piece(int index) const;
  /// No piece is longer than the first.
  std::uint64_t PieceBytes(int index) const;
  /// An empty data block counts as recorded.
  std::optional<std::uint32_t> RecordedCrc(int index) const;

 private:
  Subject() = default;

  hadoop::ExtendedBlock block_;
  EcPolicy policy_;
  PieceCrcs crcs_;
};

inline int IndexOf(const proto::PiecePlace& place) { return static_cast<int>(place.index()); }
bool HasIndex(const Places& places, int index);
bool Includes(const Places& places, const proto::PiecePlace& place);
hadoop::DatanodeInfo NodeAt(const proto::PiecePlace& place);

/// The places that let a task down, each named once.
struct Culprits {
  /// As damaged if `cause` is kChecksum, else as unreachable. Logs the cause.
  void Add(const Subject& subject, const proto::PiecePlace& place, const Error& cause);
  void CopyTo(proto::TaskResult& result) const;

  Places damaged;
  Places unreachable;
};

}  // namespace weft::datanode
