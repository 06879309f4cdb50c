#pragma once

#include "hadoop/inotify.pb.h"
#include "weft/events.h"

namespace weft::client {

Result<EventBatch> DecodeEvents(const hadoop::EventBatch& message);

}  // namespace weft::client
