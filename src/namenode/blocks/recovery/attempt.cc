#include "namenode/blocks/recovery/attempt.h"

#include <algorithm>
#include <set>

#include "ec/geometry.h"
#include "namenode/blocks/replica.h"

namespace weft::namenode {
namespace {

Testimony::Kind KindOfFenced(const proto::TaskResult& fenced) {
  using enum Testimony::Kind;
  if (!fenced.has_replica()) return fenced.disk_lost() ? kDiskLost : kNoReplica;
  if (fenced.replica().finalized()) return kFinalized;
  return fenced.replica().survived_restart() ? kRestarted : kBeingWritten;
}

}  // namespace

RecoveryAttempt::RecoveryAttempt(RecoveryOrder order, std::span<const RecoveryPlace> reported,
                                 std::optional<Instant> earlier_doubt)
    : order_(std::move(order)), earlier_doubt_(earlier_doubt) {
  const std::vector<BlockTarget>& targets = order_.row.targets;
  for (int position = 0; position < std::ssize(targets); ++position) {
    AddPlace({.at = targets[position], .index = order_.row.layout.policy ? position : 0}, true);
  }
  for (const RecoveryPlace& place : reported) AddPlace(place, false);
}

void RecoveryAttempt::AddPlace(const RecoveryPlace& place, bool is_target) {
  const std::optional<EcPolicy>& policy = order_.row.layout.policy;
  if (place.at.blank() || (policy && place.index >= policy->width())) return;
  const auto known = std::ranges::find_if(places_, [&](const RecoveryPlace& each) {
    return each.at.node_uuid == place.at.node_uuid && each.index == place.index;
  });
  if (known != places_.end()) {
    // A DataNode may choose another disk than the one that its writer names.
    known->at.disk_id = place.at.disk_id;
    return;
  }
  places_.push_back(place);
  testimonies_.push_back({.index = place.index, .from_target = is_target});
  progress_.push_back(Progress::kAsked);
}

BlockId RecoveryAttempt::ReplicaIdAt(std::size_t place) const {
  return ec::InternalBlockId(order_.row.id, places_[place].index);
}

RecoveryAttempt::Assignment RecoveryAttempt::Ask(std::size_t place, bool settling) {
  progress_[place] = Progress::kAsked;
  return {.node_uuid = places_[place].at.node_uuid, .task = {}, .question = {place, settling}};
}

RecoveryAttempt::Step RecoveryAttempt::Begin(Instant now) {
  round_began_ = now;
  if (places_.empty()) return OnTick(now);
  Step step;
  for (std::size_t place = 0; place < places_.size(); ++place) {
    proto::FenceTask& fence =
        *step.assignments.emplace_back(Ask(place, false)).task.mutable_fence();
    fence.set_block_id(ReplicaIdAt(place).value());
    fence.set_generation_stamp(order_.row.stamp.value());
    fence.set_recovery_stamp(order_.stamp.value());
    fence.set_disk_id(places_[place].at.disk_id);
  }
  return step;
}

RecoveryAttempt::Step RecoveryAttempt::OnAnswer(Question question,
                                                const Result<proto::TaskResult>& answer,
                                                Instant now) {
  if (question.settling != ruling_.has_value()) return {};  // Too late for its round.
  Testimony& testimony = testimonies_[question.place];
  progress_[question.place] = Progress::kAnswered;
  if (!answer || !answer->failure().empty()) {
    last_refusal_ = fmt::format("DataNode {}: {}", places_[question.place].at.node_uuid,
                                answer ? answer->failure() : answer.error().message());
    if (answer && !answer->damaged().empty() && !keeping_damage_) {
      progress_[question.place] = Progress::kDamaged;
    } else {
      testimony = {.index = testimony.index, .from_target = testimony.from_target};
    }
  } else if (question.settling) {
    progress_[question.place] = Progress::kSettled;
  } else {
    testimony.kind = KindOfFenced(*answer);
    testimony.stamp = GenerationStamp(answer->replica().generation_stamp());
    testimony.length = answer->replica().length();
  }
  return OnTick(now);
}

bool RecoveryAttempt::RoundIsOver(bool could_end, Instant now) {
  if (std::ranges::count(progress_, Progress::kAsked) == 0) return true;
  if (!could_end) return now >= round_began_ + kRecoveryRoundLimit;
  could_end_since_ = could_end_since_.value_or(now);
  return now >= *could_end_since_ + kRecoveryGrace;
}

Duration RecoveryAttempt::TimeInDoubt(Instant now) {
  if (!doubt_began_) doubt_began_ = earlier_doubt_.value_or(now);
  return now - *doubt_began_;
}

std::optional<Ruling> RecoveryAttempt::Rule(Instant now) {
  const auto rule = order_.row.layout.policy ? RuleOnGroup : RuleOnReplicas;
  std::optional<Ruling> ruling = rule(order_, testimonies_, Duration::zero());
  if (ruling || !rule(order_, testimonies_, Duration::max())) return ruling;
  return rule(order_, testimonies_, TimeInDoubt(now));
}

RecoveryAttempt::Step RecoveryAttempt::SettleIfRuled(Instant now) {
  std::optional<Ruling> ruling = Rule(now);
  if (!RoundIsOver(ruling.has_value(), now)) return {};
  if (!ruling) return {.end = Failure("a DataNode that has not answered may hold more of it")};

  ruling_ = std::move(ruling);
  if (ruling_->keepers.empty()) return {.end = RuledRow()};
  std::ranges::fill(progress_, Progress::kAnswered);
  keeping_damage_ = false;
  return Settle(ruling_->keepers, now);
}

RecoveryAttempt::Step RecoveryAttempt::Settle(std::span<const std::size_t> places, Instant now) {
  const BlockRow row = RuledRow();
  used_stamp_ = true;
  round_began_ = now;
  could_end_since_.reset();
  Step step;
  for (const std::size_t place : places) {
    proto::SettleTask& settle =
        *step.assignments.emplace_back(Ask(place, true)).task.mutable_settle();
    settle.set_block_id(ReplicaIdAt(place).value());
    settle.set_recovery_stamp(order_.stamp.value());
    settle.set_length(BytesAtIndex(row, places_[place].index));
    settle.set_keep_damage(keeping_damage_);
    if (order_.copy_id) settle.set_copy_id(order_.copy_id->value());
  }
  return step;
}

RecoveryAttempt::Step RecoveryAttempt::EndIfSettled(Instant now) {
  std::set<int> settled;
  for (std::size_t place = 0; place < places_.size(); ++place) {
    if (progress_[place] == Progress::kSettled) settled.insert(places_[place].index);
  }
  const BlockRow row = RuledRow();
  const bool readable = std::ssize(settled) >= PiecesToRead(row);
  if (!RoundIsOver(readable, now)) return {};
  if (readable) return {.end = row};
  const bool all_answered = std::ranges::count(progress_, Progress::kAsked) == 0;
  if (all_answered && std::ranges::count(progress_, Progress::kDamaged) > 0) {
    return SettleDespiteDamage(now);
  }
  if (row.layout.policy || !all_answered) {
    return {.end = Failure("too few of its DataNodes could close it")};
  }
  // All that were chosen have failed and now count as silent; a shorter replica may do.
  ruling_.reset();
  return SettleIfRuled(now);
}

// A holder outside the pipeline may be sound, and so may a silent one. Failing those, a replica
// with a damaged chunk is better than a file that never closes.
RecoveryAttempt::Step RecoveryAttempt::SettleDespiteDamage(Instant now) {
  const BlockRow row = RuledRow();
  std::vector<std::size_t> untried;
  std::vector<std::size_t> damaged;
  for (std::size_t place = 0; place < places_.size(); ++place) {
    const std::uint64_t needed = BytesAtIndex(row, places_[place].index);
    if (progress_[place] == Progress::kDamaged) {
      damaged.push_back(place);
    } else if (progress_[place] == Progress::kAnswered && needed > 0 &&
               testimonies_[place].length >= needed) {
      untried.push_back(place);
    }
  }
  if (!untried.empty()) return Settle(untried, now);
  if (std::ranges::any_of(testimonies_, &Testimony::silent) &&
      TimeInDoubt(now) < kPatienceAfterLoss) {
    return {.end =
                Failure("it is damaged, and a DataNode that has not answered may have it sound")};
  }
  keeping_damage_ = true;
  return Settle(damaged, now);
}

BlockRow RecoveryAttempt::RuledRow() const {
  BlockRow row = order_.row;
  row.length = ruling_->length;
  // A missing block keeps its stamp, so that a replica that returns is not taken for a stale one.
  if (!ruling_->keepers.empty()) {
    row.id = order_.copy_id.value_or(row.id);
    row.stamp = order_.stamp;
  }
  row.targets.clear();
  return row;
}

Error RecoveryAttempt::Failure(std::string_view what) const {
  return Fail(Code::kUnreachable, "cannot recover blk_{} yet: {}{}", order_.row.id, what,
              last_refusal_.empty() ? "" : " (" + last_refusal_ + ")");
}

}  // namespace weft::namenode
