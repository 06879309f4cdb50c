#include "client/event_decoder.h"

#include <algorithm>

#include "client/acl_wire.h"
#include "client/xattr_wire.h"
#include "wire/ipc.h"

namespace weft::client {
namespace {

FileTime EventTime(std::int64_t unix_ms) { return FileTime(std::chrono::milliseconds(unix_ms)); }

std::uint16_t EventMode(const hadoop::FsPermission& permission) {
  return permission.perm() & 01777U;
}

Event CreatedFrom(const hadoop::CreateEvent& from) {
  return event::Created{.path = from.path(),
                        // The two enumerations have one order.
                        .type = static_cast<FileType>(from.type()),
                        .time = EventTime(from.time()),
                        .owner = from.owner(),
                        .group = from.group(),
                        .mode = EventMode(from.permission()),
                        .replication = from.replication(),
                        .block_bytes = static_cast<std::uint64_t>(from.block_bytes()),
                        .overwrote = from.overwrite(),
                        .striped = from.erasure_coded()};
}

Event ClosedFrom(const hadoop::LengthEvent& from) {
  event::Closed closed{.path = from.path(), .time = EventTime(from.time())};
  if (from.length() >= 0) closed.length = from.length();
  return closed;
}

Event TruncatedFrom(const hadoop::LengthEvent& from) {
  return event::Truncated{.path = from.path(),
                          .length = static_cast<std::uint64_t>(from.length()),
                          .time = EventTime(from.time())};
}

Event AppendedFrom(const hadoop::AppendEvent& from) {
  return event::Appended{.path = from.path(), .new_block = from.new_block()};
}

Event RenamedFrom(const hadoop::RenameEvent& from) {
  return event::Renamed{
      .path = from.source(), .new_path = from.destination(), .time = EventTime(from.time())};
}

Event DeletedFrom(const hadoop::UnlinkEvent& from) {
  return event::Deleted{.path = from.path(), .time = EventTime(from.time())};
}

void TakeXattrChanges(const hadoop::MetadataEvent& from, event::Changed& changed) {
  for (const hadoop::XAttr& xattr : from.xattrs()) {
    if (from.xattrs_removed()) {
      changed.xattrs_removed.push_back(FullNameOf(xattr));
    } else {
      changed.xattrs_set[FullNameOf(xattr)] = xattr.value();
    }
  }
}

// Apache HDFS fills in the fields of the other types too, with zeros.
Event ChangedFrom(const hadoop::MetadataEvent& from) {
  event::Changed changed{.path = from.path()};
  switch (from.type()) {
    case hadoop::MetadataEvent::TIMES:
      if (from.modified() != -1) changed.modified = EventTime(from.modified());
      if (from.accessed() != -1) changed.accessed = EventTime(from.accessed());
      break;
    case hadoop::MetadataEvent::REPLICATION:
      changed.replication = from.replication();
      break;
    case hadoop::MetadataEvent::OWNER:
      if (!from.owner().empty()) changed.owner = from.owner();
      if (!from.group().empty()) changed.group = from.group();
      break;
    case hadoop::MetadataEvent::PERMISSION:
      changed.mode = EventMode(from.permission());
      break;
    case hadoop::MetadataEvent::ACLS:
      changed.acl = std::vector<AclEntry>(from.acls_size());
      std::ranges::transform(from.acls(), changed.acl->begin(), AclEntryFromWire);
      break;
    case hadoop::MetadataEvent::XATTRS:
      TakeXattrChanges(from, changed);
      break;
  }
  return changed;
}

template <typename Message>
Result<Event> DecodeContents(const hadoop::Event& from, Event (*convert)(const Message&)) {
  Message message;
  RETURN_IF_ERROR(wire::ParseMessage(from.contents(), message));
  return convert(message);
}

Result<Event> DecodeEvent(const hadoop::Event& from) {
  switch (from.type()) {
    case hadoop::Event::CREATE:
      return DecodeContents(from, CreatedFrom);
    case hadoop::Event::CLOSE:
      return DecodeContents(from, ClosedFrom);
    case hadoop::Event::APPEND:
      return DecodeContents(from, AppendedFrom);
    case hadoop::Event::RENAME:
      return DecodeContents(from, RenamedFrom);
    case hadoop::Event::METADATA:
      return DecodeContents(from, ChangedFrom);
    case hadoop::Event::UNLINK:
      return DecodeContents(from, DeletedFrom);
    case hadoop::Event::TRUNCATE:
      return DecodeContents(from, TruncatedFrom);
  }
  return Error(Code::kProtocol, "an event is of an unknown type");
}

}  // namespace

Result<EventBatch> DecodeEvents(const hadoop::EventBatch& message) {
  EventBatch batch{.txid = static_cast<std::uint64_t>(message.txid())};
  for (const hadoop::Event& one : message.events()) {
    ASSIGN_OR_RETURN(Event decoded, DecodeEvent(one));
    batch.events.push_back(std::move(decoded));
  }
  return batch;
}

}  // namespace weft::client
