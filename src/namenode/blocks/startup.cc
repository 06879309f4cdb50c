#include "namenode/blocks/startup.h"

#include <algorithm>

namespace weft::namenode {
namespace {

// Silent DataNodes, and edits that reach a follower, change the sample without notice.
constexpr std::chrono::seconds kSampleLifetime{1};

}  // namespace

void Startup::Begin() {
  parts_.safe_mode.BeginStartup();
  known_nodes_.clear();
  for (const NodeRef& node : parts_.roster.All()) known_nodes_.push_back(node->hello.uuid());
  ForgetSample();
}

Result<void> Startup::Observe() {
  if (!parts_.safe_mode.starting()) return {};
  ASSIGN_OR_RETURN(const BlockSample sample, Sample());
  const auto is_absent = [&](const std::string& uuid) {
    const NodeRef node = parts_.roster.Find(uuid);
    return node && !node->LiveAt(parts_.clock.Now());
  };
  parts_.safe_mode.Observe(
      {.blocks = sample,
       .live_nodes = parts_.roster.CountLive().data_nodes,
       .known_nodes = static_cast<int>(known_nodes_.size()),
       .absent_nodes = static_cast<int>(std::ranges::count_if(known_nodes_, is_absent))});
  return {};
}

Result<BlockSample> Startup::Sample() {
  const Instant now = parts_.clock.Now();
  if (!changed_.exchange(false) && sample_ && now < sampled_at_ + kSampleLifetime) return *sample_;
  ASSIGN_OR_RETURN(const BlockSample sample,
                   SampleBlocks(parts_.catalog, *parts_.table, parts_.holders));
  sample_ = sample;
  sampled_at_ = now;
  return sample;
}

}  // namespace weft::namenode
