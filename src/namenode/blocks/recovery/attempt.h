#pragma once

#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/recovery/ruling.h"
#include "weft/tasks.pb.h"

namespace weft::namenode {

/// How long a round that could end waits for the DataNodes that have yet to answer.
inline constexpr std::chrono::seconds kRecoveryGrace{1};
/// How long a round that cannot end waits for them.
inline constexpr std::chrono::seconds kRecoveryRoundLimit{30};

/// Where a replica, or an internal block, is said to be.
struct RecoveryPlace {
  BlockTarget at;
  int index = 0;
};

/// One attempt at recovering a block: it fences the replicas, rules on the length, and settles
/// those that reach it. Answers and time go in, and tasks come out. Not thread-safe.
class RecoveryAttempt {
 public:
  /// Says which task an answer belongs to.
  struct Question {
    std::size_t place = 0;
    bool settling = false;
  };
  struct Assignment {
    std::string node_uuid;
    proto::Task task;
    Question question;
  };
  struct Step {
    std::vector<Assignment> assignments{};
    /// The row to commit; with a length of zero, to drop. After this the attempt is over.
    std::optional<Result<BlockRow>> end{};
  };

  /// `reported` are the known holders; the row's targets are asked as well. `began` is when the
  /// first attempt did.
  RecoveryAttempt(RecoveryOrder order, std::span<const RecoveryPlace> reported, Instant began);

  Step Begin(Instant now);
  Step OnAnswer(Question question, const Result<proto::TaskResult>& answer, Instant now);
  Step OnTick(Instant now) { return ruling_ ? EndIfSettled(now) : SettleIfRuled(now); }

  /// Whether a replica may have been given the order's stamp, which no later attempt can then use.
  bool used_stamp() const { return used_stamp_; }

 private:
  enum class Progress : std::uint8_t { kAsked, kAnswered, kSettled };

  void AddPlace(const RecoveryPlace& place, bool is_target);
  Assignment Ask(std::size_t place, bool settling);
  BlockId ReplicaIdAt(std::size_t place) const;
  /// Whether to leave the round, given whether it could end well.
  bool RoundIsOver(bool could_end, Instant now);
  Step SettleIfRuled(Instant now);
  Step EndIfSettled(Instant now);
  BlockRow RuledRow() const;
  Error Failure(std::string_view what) const;

  const RecoveryOrder order_;
  const Instant began_;
  // These three run parallel.
  std::vector<RecoveryPlace> places_;
  std::vector<Testimony> testimonies_;
  std::vector<Progress> progress_;

  std::optional<Ruling> ruling_;
  Instant round_began_;
  std::optional<Instant> could_end_since_;
  bool used_stamp_ = false;
  std::string last_refusal_;
};

}  // namespace weft::namenode
