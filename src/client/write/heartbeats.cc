#include "client/write/heartbeats.h"

#include <algorithm>

#include "client/write/pipeline.h"

namespace weft::client {

Heartbeats::Heartbeats(Duration socket_timeout)
    : period_(std::min<Duration>(socket_timeout, std::chrono::minutes(1)) / 4) {}

void Heartbeats::Add(Pipeline& pipeline) {
  const std::scoped_lock lock(mutex_);
  pipelines_.insert(&pipeline);
  if (!task_) task_.emplace("weft-heartbeat", period_, [this] { BeatAll(); });
}

void Heartbeats::Remove(Pipeline& pipeline) {
  const std::scoped_lock lock(mutex_);
  pipelines_.erase(&pipeline);
}

void Heartbeats::BeatAll() {
  const std::scoped_lock lock(mutex_);
  for (Pipeline* pipeline : pipelines_) pipeline->BeatUnlessBusy();
}

}  // namespace weft::client
