#include "namenode/namespace/inotify/event_rows.h"

#include "common/bytes.h"
#include "namenode/store/keys.h"

// A row is the txid of the edit before its first, and then each event: its edit's txid, its length
// and itself.
namespace weft::namenode {
namespace {

// Rows go a generation at a time. A removal by prefix empties the store's caches, so it is rare.
constexpr std::uint64_t kTxIdsInGeneration = 1U << 18U;
constexpr std::size_t kEventHeadBytes = sizeof(std::uint64_t) + sizeof(std::uint32_t);
constexpr std::size_t kEventKeyBytes = 1 + (2 * sizeof(std::uint64_t));
// Of the rows that one call reads, and of the events that it tells.
constexpr std::size_t kMaxEventBytesRead = 4 * kMiB;

std::string EventGenerationKey(std::uint64_t txid) {
  std::string key = TableKey(Table::kEvents);
  AppendBigEndian(txid / kTxIdsInGeneration, key);
  return key;
}

std::string EventRowKey(std::uint64_t last_txid) {
  std::string key = EventGenerationKey(last_txid);
  AppendBigEndian(last_txid, key);
  return key;
}

template <typename Number>
Number TakeEventNumber(std::string_view& bytes) {
  const auto number = LoadBigEndian<Number>(AsBytes(bytes).data());
  bytes.remove_prefix(sizeof(Number));
  return number;
}

Result<void> DropEventsBefore(std::uint64_t txid, const Rows& rows, proto::NamespaceEdit& edit) {
  const std::string table = TableKey(Table::kEvents);
  const std::string kept = EventGenerationKey(txid);
  for (std::string from = table; !from.empty();) {
    RETURN_IF_ERROR(rows.Scan(table, std::exchange(from, ""),
                              [&](std::string_view key, std::string_view /*row*/) -> Result<bool> {
                                if (key >= kept) return false;
                                edit.add_dropped_prefixes(std::string(key.substr(0, kept.size())));
                                from = *edit.dropped_prefixes().rbegin() +
                                       std::string(kEventKeyBytes, '\xff');
                                return false;
                              }));
  }
  return {};
}

/// Gathers the events of consecutive rows.
class EventPage {
 public:
  EventPage(std::uint64_t first, int max_events) : first_(first), room_(max_events) {}

  /// Says whether the next row is wanted too.
  Result<bool> Add(std::string_view key, std::string_view row) {
    if (key.size() != kEventKeyBytes || row.size() < sizeof(std::uint64_t)) {
      return Rows::Damaged(key, "cut short");
    }
    read_bytes_ += key.size() + row.size();
    if (const auto before = TakeEventNumber<std::uint64_t>(row); before > through_) {
      if (through_ < first_) unknown_through_ = before;
      return false;
    }
    while (!row.empty()) {
      if (row.size() < kEventHeadBytes) return Rows::Damaged(key, "cut short");
      const auto txid = TakeEventNumber<std::uint64_t>(row);
      const auto length = TakeEventNumber<std::uint32_t>(row);
      if (length == 0 || length > row.size() || !hadoop::Event::Type_IsValid(row.front())) {
        return Rows::Damaged(key, "malformed");
      }
      if (txid > through_ && (room_ <= 0 || told_bytes_ >= kMaxEventBytesRead)) return false;
      if (txid >= first_) AddEvent(txid, row.substr(0, length));
      row.remove_prefix(length);
    }
    key.remove_prefix(kEventKeyBytes - sizeof(std::uint64_t));
    through_ = TakeEventNumber<std::uint64_t>(key);
    return room_ > 0 && read_bytes_ < kMaxEventBytesRead;
  }

  /// With nothing to tell, it says that the edits from the first on were missed.
  hadoop::EventsList End(std::uint64_t applied) {
    const bool missed = through_ < first_;
    const std::uint64_t last = missed ? unknown_through_.value_or(applied) : through_;
    list_.set_first_txid(static_cast<std::int64_t>(missed ? last + 1 : first_));
    list_.set_last_txid(static_cast<std::int64_t>(last));
    list_.set_sync_txid(static_cast<std::int64_t>(applied));
    return std::move(list_);
  }

 private:
  void AddEvent(std::uint64_t txid, std::string_view bytes) {
    if (txid > through_) list_.add_batches()->set_txid(static_cast<std::int64_t>(txid));
    through_ = txid;
    hadoop::Event& event = *list_.mutable_batches()->rbegin()->add_events();
    event.set_type(static_cast<hadoop::Event::Type>(bytes.front()));
    event.set_contents(std::string(bytes.substr(1)));
    --room_;
    told_bytes_ += bytes.size();
  }

  const std::uint64_t first_;
  std::uint64_t through_ = first_ - 1;
  std::optional<std::uint64_t> unknown_through_;
  int room_;
  std::size_t read_bytes_ = 0;
  std::size_t told_bytes_ = 0;
  hadoop::EventsList list_;
};

}  // namespace

Result<NumberedEdit> EventRowOf(std::span<const NumberedEdit* const> edits, const Store& store,
                                std::uint64_t retained) {
  NumberedEdit annex{.position = edits.back()->position};
  const std::uint64_t before = store.applied().txid.value();
  const std::uint64_t last = annex.position.txid.value();
  proto::NamespaceEdit::Change& change = *annex.edit.add_changes();
  change.set_key(EventRowKey(last));
  std::string& row = *change.mutable_row();
  AppendBigEndian(before, row);
  for (const NumberedEdit* numbered : edits) {
    for (const std::string& event : numbered->edit.events()) {
      AppendBigEndian(numbered->position.txid.value(), row);
      AppendBigEndian(static_cast<std::uint32_t>(event.size()), row);
      row += event;
    }
  }
  if (last > retained && last / kTxIdsInGeneration != before / kTxIdsInGeneration) {
    RETURN_IF_ERROR(DropEventsBefore(last - retained, store.latest(), annex.edit));
  }
  return annex;
}

Result<hadoop::EventsList> ReadEvents(const StoredRows& rows, TxId first, int max_events) {
  const TxId applied = rows.applied().txid;
  // No edit has the txid 0.
  EventPage page(std::max<std::uint64_t>(first.value(), 1), max_events);
  RETURN_IF_ERROR(rows.Scan(TableKey(Table::kEvents), EventRowKey(first.value()),
                            std::bind_front(&EventPage::Add, &page)));
  hadoop::EventsList list = page.End(applied.value());
  if (first <= applied) return list;
  // A reader that is ahead of a restored namespace has seen edits that were then undone.
  ASSIGN_OR_RETURN(const auto restores, rows.Get(TableKey(Table::kRestores), Heat::kHot));
  if (restores && first > applied.Next()) return list;
  list.set_first_txid(-1);
  list.set_last_txid(-1);
  return list;
}

}  // namespace weft::namenode
