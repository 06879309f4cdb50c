#include "client/read/local/slots.h"

namespace weft::client {

std::unique_ptr<HeldSlot> ClientSegment::Take() {
  const std::scoped_lock lock(mutex_);
  if ((held_ | dropped_).all()) return nullptr;
  int index = 0;
  while (held_[index] || dropped_[index]) ++index;
  held_[index] = true;
  slots_.MakeValid(index);
  return std::make_unique<HeldSlot>(shared_from_this(), index);
}

std::vector<hadoop::ShmSlot> ClientSegment::Dropped() const {
  const std::scoped_lock lock(mutex_);
  std::vector<hadoop::ShmSlot> names;
  for (int index = 0; index < wire::SlotSegment::kSlots; ++index) {
    if (dropped_[index]) names.push_back(NameOf(index));
  }
  return names;
}

void ClientSegment::Recycle(const hadoop::ShmSlot& slot) {
  const std::scoped_lock lock(mutex_);
  dropped_[slot.slot_index()] = false;
}

bool ClientSegment::has_held_slots() const {
  const std::scoped_lock lock(mutex_);
  return held_.any();
}

hadoop::ShmSlot ClientSegment::NameOf(int index) const {
  hadoop::ShmSlot name;
  *name.mutable_shm_id() = id_;
  name.set_slot_index(index);
  return name;
}

HeldSlot::~HeldSlot() {
  const std::scoped_lock lock(segment_->mutex_);
  segment_->held_[index_] = false;
  segment_->dropped_[index_] = true;
}

}  // namespace weft::client
