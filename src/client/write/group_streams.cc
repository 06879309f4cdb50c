#include "client/write/group_streams.h"

#include <algorithm>

#include "client/striping.h"

namespace weft::client {

Result<void> GroupStreams::Open(std::uint64_t first_stripe_bytes) {
  ASSIGN_OR_RETURN(const hadoop::LocatedBlock located, file_.AddBlock());
  RETURN_IF_ERROR(CheckGroup(located, policy_));
  group_ = located.b();
  group_.set_num_bytes(0);
  short_of_nodes_ = located.locs_size() < policy_.width();
  for (int i = 0; i < located.locs_size(); ++i) {
    const int index = IndexAt(located, i);
    streams_[index].setup = file_.SetupFor(InternalBlock(policy_, group_, index),
                                           TokenAt(located, i), {Target::At(located, i)});
  }
  std::vector<int> placed;
  for (int index = 0; index < policy_.width(); ++index) {
    if (ec::InternalBlockBytes(policy_, first_stripe_bytes, index) == 0) continue;
    if (streams_[index].setup.targets.empty()) {
      streams_[index].loss = Fail(Code::kIo, "the NameNode found no DataNode for it");
    } else {
      placed.push_back(index);
    }
  }
  // Apache's NameNode ignores abandonBlock for a group, so a node that fails here is simply lost.
  return Connect(placed);
}

Result<void> GroupStreams::BeginStripe() {
  for (const Stream& stream : streams_) {
    if (stream.pipeline) stream.pipeline->Poll();
  }
  RETURN_IF_ERROR(CountLosses());
  return needs_new_stamp_ && length() > 0 ? Settle() : Result<void>();
}

void GroupStreams::Send(int index, ByteView packet) {
  if (streams_[index].pipeline) streams_[index].pipeline->Send(packet);
}

Result<void> GroupStreams::EndStripe(std::uint64_t stripe_bytes) {
  group_.set_num_bytes(length() + stripe_bytes);
  RETURN_IF_ERROR(CountLosses());
  return needs_new_stamp_ ? Settle() : Result<void>();
}

Result<void> GroupStreams::Close() {
  RETURN_IF_ERROR(BeginStripe());
  RETURN_IF_ERROR(Settle());
  sent_last_ = true;
  for (const int index : Survivors()) streams_[index].pipeline->SendLast();
  // A node lost from here on has all of its block, so the stamp can stay.
  RETURN_IF_ERROR(AwaitAll());
  const std::vector<std::string> losses = Losses();
  file_.WarnOfLosses(losses.size(), policy_.parity_units, fmt::to_string(fmt::join(losses, ", ")));
  if (short_of_nodes_ || saw_restart_) file_.ReadmitRestartedNodes();
  file_.FinishBlock(group_);
  return {};
}

bool GroupStreams::SawRestart() {
  // A host that is down takes a while to probe, which may cost the writer a hundredth of its time.
  constexpr int kRestPerProbe = 100;
  const Clock& clock = file_.transfer().clock;
  const Instant start = clock.Now();
  if (saw_restart_ || start < next_probe_) return saw_restart_;
  saw_restart_ = std::ranges::any_of(streams_, [this](const Stream& stream) {
    return stream.comeback == Comeback::kAwaited && file_.Listens(stream.setup.targets[0].node);
  });
  next_probe_ = start + (kRestPerProbe * (clock.Now() - start));
  return saw_restart_;
}

Result<void> GroupStreams::Connect(const std::vector<int>& indices) {
  std::vector<PipelineSetup> setups;
  for (const int index : indices) {
    streams_[index].pipeline.reset();
    if (streams_[index].comeback == Comeback::kDue) streams_[index].comeback = Comeback::kTried;
    setups.push_back(streams_[index].setup);
  }
  ASSIGN_OR_RETURN(Pipelines pipelines, file_.OpenPipelines(setups));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    streams_[indices[i]].pipeline = std::move(pipelines[i]);
  }
  return AwaitAll();
}

/// Waits for every acknowledgement. That leaves nothing to send again under a new stamp, which is
/// why no packet is kept.
Result<void> GroupStreams::Settle() {
  RETURN_IF_ERROR(AwaitAll());
  if (!needs_new_stamp_) return {};
  while (std::exchange(needs_new_stamp_, false)) RETURN_IF_ERROR(Restamp());
  std::vector<const Target*> targets(streams_.size());
  std::uint64_t stamp = 0;
  for (const int index : Survivors()) {
    PipelineSetup& setup = streams_[index].setup;
    targets[index] = setup.targets.data();
    stamp = setup.new_stamp;
    setup.block.set_generation_stamp(stamp);
  }
  RETURN_IF_ERROR(file_.UpdatePipeline(group_, stamp, targets));
  group_.set_generation_stamp(stamp);
  return {};
}

Result<void> GroupStreams::Restamp() {
  ASSIGN_OR_RETURN(const hadoop::LocatedBlock issued, file_.IssueStamp(group_));
  const std::vector<int> survivors = Survivors();
  for (const int index : survivors) {
    PipelineSetup& setup = streams_[index].setup;
    setup.stage = hadoop::OpWriteBlock::PIPELINE_SETUP_STREAMING_RECOVERY;
    setup.new_stamp = issued.b().generation_stamp();
    setup.acked_bytes = setup.sent_bytes = ec::InternalBlockBytes(policy_, length(), index);
    const std::size_t position = issued.block_indices().find(static_cast<char>(index));
    if (position != std::string::npos) setup.token = TokenAt(issued, static_cast<int>(position));
  }
  return Connect(survivors);
}

Result<void> GroupStreams::AwaitAll() {
  for (const int index : Survivors()) streams_[index].pipeline->Await();
  return CountLosses();
}

Result<void> GroupStreams::CountLosses() {
  for (Stream& stream : streams_) {
    if (!stream.pipeline || stream.comeback == Comeback::kDue) continue;
    if (const auto failure = stream.pipeline->failure()) NoteFailure(stream, failure->error);
  }
  const std::vector<std::string> losses = Losses();
  if (std::ssize(losses) <= policy_.parity_units) return {};
  return Fail(Code::kIo, "{} internal blocks of {} cannot be written, and {} can spare {}: {}",
              losses.size(), BlockName(group_), ec::PolicyName(policy_), policy_.parity_units,
              fmt::join(losses, ", "));
}

// A node that listens again is asked to take the next stamp, and refuses if it lacks a byte.
void GroupStreams::NoteFailure(Stream& stream, const Error& cause) {
  const hadoop::DatanodeInfo& node = stream.setup.targets.front().node;
  needs_new_stamp_ = true;
  if (cause.code() == Code::kUnreachable && stream.comeback == Comeback::kNone && !sent_last_) {
    if (!file_.Listens(node)) {
      stream.comeback = Comeback::kAwaited;
    } else if (stream.pipeline->set_up()) {
      stream.comeback = Comeback::kDue;
      saw_restart_ = true;
      return;
    }
  }
  // With less to spare, it is worth asking at once whether an earlier one is back.
  next_probe_ = {};
  stream.loss = cause;
  stream.pipeline.reset();
  file_.Exclude(node, cause);
}

std::vector<int> GroupStreams::Survivors() const {
  std::vector<int> indices;
  for (int index = 0; index < policy_.width(); ++index) {
    if (streams_[index].pipeline) indices.push_back(index);
  }
  return indices;
}

std::vector<std::string> GroupStreams::Losses() const {
  std::vector<std::string> losses;
  for (int index = 0; index < policy_.width(); ++index) {
    if (const std::optional<Error>& loss = streams_[index].loss) {
      losses.push_back(fmt::format("block {} ({})", index, loss->message()));
    }
  }
  return losses;
}

}  // namespace weft::client
