#include "client/write/replica_chain.h"

#include "client/write/replacement.h"
#include "common/log.h"

namespace weft::client {

Result<void> ReplicaChain::Create() {
  for (int retries = 0;; ++retries) {
    ASSIGN_OR_RETURN(const hadoop::LocatedBlock block, file_.AddBlock());
    Aim(block);
    RETURN_IF_ERROR(Connect());
    const std::optional<PipelineFailure> failure = pipeline_->failure();
    if (!failure) return {};
    file_.Exclude(setup_.targets[failure->culprit].node, failure->error);
    RETURN_IF_ERROR(file_.AbandonBlock(block.b()));
    if (retries == file_.settings().block_write_retries) {
      return failure->error.While(fmt::format("{} tries at a new block failed", retries + 1));
    }
  }
}

Result<void> ReplicaChain::Reopen(const hadoop::LocatedBlock& block) {
  Aim(block);
  promised_ = true;
  setup_.acked_bytes = block.b().num_bytes();
  return Resume(hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND, setup_.acked_bytes);
}

Result<void> ReplicaChain::Recover(std::uint64_t sent_bytes) {
  return Resume(hadoop::OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY, sent_bytes);
}

Result<void> ReplicaChain::Close(std::uint64_t length) {
  pipeline_->SendLast();
  pipeline_->Await();
  if (pipeline_->failure()) {
    RETURN_IF_ERROR(Resume(hadoop::OpWriteBlock::PIPELINE_CLOSE_RECOVERY, length));
  }
  file_.FinishBlock(BlockOfLength(length));
  return {};
}

void ReplicaChain::Aim(const hadoop::LocatedBlock& block) {
  setup_ = file_.SetupFor(block.b(), block.block_token(), Target::AllOf(block));
}

/// Whether the DataNodes agreed is for the new pipeline to say.
Result<void> ReplicaChain::Connect() {
  ASSIGN_OR_RETURN(Pipelines opened, file_.OpenPipelines({&setup_, 1}));
  pipeline_ = std::move(opened.front());
  pipeline_->Await();
  return {};
}

/// Drops and replaces failed nodes until all the rest have taken a new generation stamp.
Result<void> ReplicaChain::Resume(PipelineSetup::Stage stage, std::uint64_t sent_bytes) {
  if (pipeline_ && pipeline_->acked_bytes() > setup_.acked_bytes) {
    setup_.acked_bytes = pipeline_->acked_bytes();
    replacements_ = 0;
    retried_casualties_ = false;
  }
  setup_.stage = stage;
  setup_.sent_bytes = sent_bytes;
  const hadoop::ExtendedBlock acked = BlockOfLength(setup_.acked_bytes);
  Casualties casualties;
  do {
    if (pipeline_) RETURN_IF_ERROR(DropCulprit(*pipeline_->failure(), casualties));
    RETURN_IF_ERROR(Replenish(casualties));
    ASSIGN_OR_RETURN(const hadoop::LocatedBlock issued, file_.IssueStamp(acked));
    setup_.new_stamp = issued.b().generation_stamp();
    setup_.token = issued.block_token();
    RETURN_IF_ERROR(Connect());
    if (stage == hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND) {
      setup_.stage = hadoop::OpWriteBlock::PIPELINE_SETUP_APPEND_RECOVERY;
    }
  } while (!pipeline_->set_up());
  std::vector<const Target*> survivors;
  survivors.reserve(setup_.targets.size());
  for (const Target& target : setup_.targets) survivors.push_back(&target);
  setup_.block.set_generation_stamp(setup_.new_stamp);
  return file_.UpdatePipeline(acked, setup_.new_stamp, survivors);
}

Result<void> ReplicaChain::DropCulprit(const PipelineFailure& failure, Casualties& casualties) {
  const auto culprit = setup_.targets.begin() + static_cast<std::ptrdiff_t>(failure.culprit);
  file_.Exclude(culprit->node, failure.error);
  casualties.all.push_back(*culprit);
  if (failure.error.code() != Code::kTimeout) casualties.worth_retrying.push_back(*culprit);
  setup_.targets.erase(culprit);
  if (setup_.targets.empty() && !std::exchange(retried_casualties_, true)) {
    setup_.targets = std::exchange(casualties.worth_retrying, {});
  }
  if (!setup_.targets.empty()) return {};
  return failure.error.While(fmt::format("every DataNode of {} failed", BlockName(setup_.block)));
}

Result<void> ReplicaChain::Replenish(Casualties& casualties) {
  const ReplacementSettings& settings = file_.settings().replacement;
  const std::size_t nodes = setup_.targets.size();
  if (!settings.WantsAnother(nodes, file_.replication(), promised_)) return {};
  const Result<Target> recruit =
      replacements_ < settings.max_in_a_row
          ? RecruitNode(file_, BlockOfLength(setup_.acked_bytes), setup_.targets, casualties.all)
          : Fail(Code::kIo, "{} replacements in a row have not helped", replacements_);
  if (recruit) {
    ++replacements_;
    setup_.targets.push_back(*recruit);
    return {};
  }
  const std::string plight =
      fmt::format("{} has {} of {} DataNodes", BlockName(setup_.block), nodes, file_.replication());
  if (!settings.MakesDoWith(nodes)) {
    return recruit.error().While(
        fmt::format("{}, and {}.* asks for more", plight, ReplacementSettings::kKeyPrefix));
  }
  if (!casualties.all.empty()) {
    LogWarning("writing {}: {}: {}", file_.path(), plight, recruit.error().message());
  }
  return {};
}

hadoop::ExtendedBlock ReplicaChain::BlockOfLength(std::uint64_t length) const {
  hadoop::ExtendedBlock block = setup_.block;
  block.set_num_bytes(length);
  return block;
}

}  // namespace weft::client
