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

  /// `reported` are the known holders; the row's targets are asked as well. `earlier_doubt` is the
  /// last attempt's doubt_began.
  RecoveryAttempt(RecoveryOrder order, std::span<const RecoveryPlace> reported,
                  std::optional<Instant> earlier_doubt);

  Step Begin(Instant now);
  Step OnAnswer(Question question, const Result<proto::TaskResult>& answer, Instant now);
  Step OnTick(Instant now) { return ruling_ ? EndIfSettled(now) : SettleIfRuled(now); }

  /// Whether a replica may have been given the order's stamp, which no later attempt can then use.
  bool used_stamp() const { return used_stamp_; }
  /// Since when it could have ended by giving up on some DataNodes. Patience with them counts from
  /// there: after a long outage, the first to return must not decide for those just behind it.
  std::optional<Instant> doubt_began() const { return doubt_began_; }

 private:
  enum class Progress : std::uint8_t { kAsked, kAnswered, kDamaged, kSettled };

  void AddPlace(const RecoveryPlace& place, bool is_target);
  Assignment Ask(std::size_t place, bool settling);
  BlockId ReplicaIdAt(std::size_t place) const;
  /// Whether to leave the round, given whether it could end well.
  bool RoundIsOver(bool could_end, Instant now);
  Duration TimeInDoubt(Instant now);
  std::optional<Ruling> Rule(Instant now);
  Step SettleIfRuled(Instant now);
  Step Settle(std::span<const std::size_t> places, Instant now);
  Step EndIfSettled(Instant now);
  Step SettleDespiteDamage(Instant now);
  BlockRow RuledRow() const;
  Error Failure(std::string_view what) const;

  const RecoveryOrder order_;
  const std::optional<Instant> earlier_doubt_;
  // These three run parallel.
  std::vector<RecoveryPlace> places_;
  std::vector<Testimony> testimonies_;
  std::vector<Progress> progress_;

  std::optional<Ruling> ruling_;
  Instant round_began_;
  std::optional<Instant> could_end_since_;
  std::optional<Instant> doubt_began_;
  bool used_stamp_ = false;
  bool keeping_damage_ = false;
  std::string last_refusal_;
};

}  // namespace weft::namenode
