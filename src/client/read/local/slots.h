#pragma once

#include <bitset>
#include <memory>
#include <mutex>
#include <vector>

#include "hadoop/short_circuit.pb.h"
#include "wire/shared_memory.h"
#include "wire/socket.h"

namespace weft::client {

class HeldSlot;

/// A client's side of a segment of slots. The DataNode forgets it once it is destroyed.
/// Thread-safe.
class ClientSegment : public std::enable_shared_from_this<ClientSegment> {
 public:
  ClientSegment(hadoop::ShmId id, wire::SlotSegment slots, wire::Socket connection)
      : id_(std::move(id)), slots_(std::move(slots)), connection_(std::move(connection)) {}

  /// Null if all are taken.
  std::unique_ptr<HeldSlot> Take();
  /// The slots that are no longer held, of which the DataNode has yet to hear.
  std::vector<hadoop::ShmSlot> Dropped() const;
  /// Lets such a slot be taken again.
  void Recycle(const hadoop::ShmSlot& slot);

  bool has_held_slots() const;
  /// False once the DataNode has ended, and so can invalidate nothing.
  bool connected() const { return !connection_.WaitReadable(Duration::zero()); }

 private:
  friend class HeldSlot;

  hadoop::ShmSlot NameOf(int index) const;

  const hadoop::ShmId id_;
  const wire::SlotSegment slots_;
  const wire::Socket connection_;
  mutable std::mutex mutex_;  // Guards the next two.
  std::bitset<wire::SlotSegment::kSlots> held_;
  std::bitset<wire::SlotSegment::kSlots> dropped_;
};

class HeldSlot {
 public:
  HeldSlot(std::shared_ptr<ClientSegment> segment, int index)
      : segment_(std::move(segment)), index_(index) {}
  HeldSlot(const HeldSlot&) = delete;
  HeldSlot& operator=(const HeldSlot&) = delete;
  ~HeldSlot();

  hadoop::ShmSlot name() const { return segment_->NameOf(index_); }
  /// Whether the DataNode still vouches for the replica.
  bool valid() const { return segment_->slots_.IsValid(index_) && segment_->connected(); }

 private:
  const std::shared_ptr<ClientSegment> segment_;
  const int index_;
};

}  // namespace weft::client
