#include "quorum/outgoing.h"

namespace weft::quorum {
namespace {

google::protobuf::RepeatedPtrField<Entry>& EntriesOf(Request& request) {
  return *request.mutable_append()->mutable_batch()->mutable_entries();
}

}  // namespace

// The request only borrows the entries: they are taken out again before it could delete them.
Outgoing::Outgoing(Request request, std::vector<SharedEntry> shared)
    : request_(std::move(request)), shared_(std::move(shared)) {
  if (shared_.empty()) return;
  auto& entries = EntriesOf(request_);
  entries.Reserve(static_cast<int>(shared_.size()));
  for (const SharedEntry& entry : shared_) entries.UnsafeArenaAddAllocated(entry.get());
}

Outgoing& Outgoing::operator=(Outgoing&& other) noexcept {
  request_.Swap(&other.request_);
  shared_.swap(other.shared_);
  return *this;
}

Outgoing::~Outgoing() {
  if (shared_.empty()) return;
  EntriesOf(request_).UnsafeArenaExtractSubrange(0, static_cast<int>(shared_.size()), nullptr);
}

}  // namespace weft::quorum
