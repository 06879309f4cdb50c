#include "journalnode/status.h"

#include <boost/json/value.hpp>
#include <set>

#include "common/version.h"
#include "daemon/json_text.h"

namespace weft::journalnode {
namespace {

namespace json = boost::json;

// A NameNode names itself to its journal as `CLUSTER (POOL)`.
std::string ClusterIdOf(const journal::VoterStatus& journal) {
  return journal.cluster_id.substr(0, journal.cluster_id.rfind(" ("));
}

json::object HadoopJournalBean(const std::string& id, const journal::VoterStatus& journal) {
  return {{"tag.JournalId", id},
          {"BatchesWritten", journal.writes.count() - journal.writes.failures},
          {"TxnsWritten", journal.entries_written},
          {"BytesWritten", journal.bytes_written},
          {"LastWriterEpoch", journal.writer_epoch.value()},
          {"LastPromisedEpoch", journal.promised_epoch.value()},
          {"LastWrittenTxId", journal.last.value()},
          {"CurrentLagTxns", journal.lag()},
          {"LastJournalTimestamp", journal.last_write_unix_ms.value_or(0)}};
}

json::object WeftJournalEntry(const std::string& id, const journal::VoterStatus& journal) {
  json::object entry{{"Id", id},
                     {"ClusterId", ClusterIdOf(journal)},
                     {"PromisedEpoch", journal.promised_epoch.value()},
                     {"WriterEpoch", journal.writer_epoch.value()},
                     {"FirstTxId", journal.first.value()},
                     {"LastTxId", journal.last.value()},
                     {"CommittedTxId", journal.committed.value()},
                     {"LagTxns", journal.lag()},
                     {"BytesWritten", journal.bytes_written},
                     {"TxnsWritten", journal.entries_written},
                     {"LastWriteTime", nullptr},
                     {"Syncs", monitor::ToJson(journal.writes)},
                     {"Fault", journal.fault}};
  if (journal.last_write_unix_ms) entry["LastWriteTime"] = *journal.last_write_unix_ms;
  return entry;
}

}  // namespace

Result<void> JournalNodeStatus::JudgeHealth() const {
  for (const auto& [id, journal] : journals) {
    if (!journal.fault.empty()) return Fail(Code::kIo, "journal {}: {}", id, journal.fault);
  }
  return {};
}

void JournalNodeStatus::AddTo(monitor::Beans& beans) const {
  json::object formatted;
  std::set<std::string> cluster_ids;
  json::array entries;
  for (const auto& [id, journal] : journals) {
    formatted[id] = json::object{{"Formatted", journal.loaded ? "true" : "false"}};
    if (journal.loaded) cluster_ids.insert(ClusterIdOf(journal));
    entries.push_back(WeftJournalEntry(id, journal));
    beans.AddSource({.name = "Journal-" + id, .record = "JournalNode"},
                    HadoopJournalBean(id, journal));
  }
  beans.AddHadoop("JournalNodeInfo", "qjournal.server.JournalNode",
                  {{"JournalsStatus", JsonText(formatted)},
                   {"HostAndPort", address.ToString()},
                   {"ClusterIds", json::array(cluster_ids.begin(), cluster_ids.end())},
                   {"Version", Version()},
                   {"JNStartedTimeInMillis", started_unix_ms}});
  beans.AddWeft("JournalNode", {{"RpcAddress", address.ToString()},
                                {"Directory", directory},
                                {"Journals", std::move(entries)}});
}

void JournalNodeStatus::AddTo(monitor::Metrics& metrics) const {
  for (const auto& [id, journal] : journals) {
    const auto add = [&, labels = monitor::Labels{{"journal", id}}](
                         std::string_view name, std::string_view help, const auto& value) {
      metrics.Add(name, help, value, labels);
    };
    add("weft_journalnode_promised_epoch", "The highest epoch promised.",
        journal.promised_epoch.value());
    add("weft_journalnode_last_txid", "The last entry stored.", journal.last.value());
    add("weft_journalnode_committed_txid", "The last entry heard to be committed.",
        journal.committed.value());
    add("weft_journalnode_lag_txns", "Committed entries that are not stored here.", journal.lag());
    add("weft_journalnode_written_txns_total", "Entries written.", journal.entries_written);
    add("weft_journalnode_written_bytes_total", "Bytes of entries written.", journal.bytes_written);
    add("weft_journalnode_sync_duration_seconds", "Time to write and sync a batch.",
        journal.writes);
  }
}

}  // namespace weft::journalnode
