#include "journal/journal.h"

#include <utility>

#include "common/log.h"
#include "journal/driver.h"
#include "journal/location.h"
#include "journal/random.h"

namespace weft::journal {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kTransferTimeoutKey = "dfs.qjournal.write-txns.timeout.ms";
constexpr milliseconds kDefaultTransferTimeout = std::chrono::seconds(20);
constexpr std::string_view kLeaseKey = "weft.journal.lease";
// A lease is also the time that a request may take, and a JournalNode holds some for 200 ms.
constexpr milliseconds kMinLease(400);

// Nobody will come to repair this copy, so its faults are start-up errors.
Result<void> ProbeEmbedded(Transport& transport, const quorum::Options& options) {
  quorum::Request probe = quorum::NewRequest({}, options.cluster_id);
  probe.mutable_poll();
  RETURN_IF_ERROR(Call(*transport.LinkTo(options.addresses.front()), std::move(probe),
                       kDefaultTransferTimeout));
  return {};
}

}  // namespace

Result<std::unique_ptr<Journal>> Journal::Open(const Config& config, Disk& disk, const Clock& clock,
                                               const std::string& cluster_id,
                                               const std::string& name) {
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  ASSIGN_OR_RETURN(
      const milliseconds transfer,
      config.GetDuration(kTransferTimeoutKey, kDefaultTransferTimeout, milliseconds(1)));
  ASSIGN_OR_RETURN(const milliseconds lease,
                   config.GetDuration(kLeaseKey, quorum::kDefaultLease, milliseconds(1)));
  if (lease < kMinLease || lease > quorum::kMaxLease) {
    return Fail(Code::kInvalidArgument, "{} is {} ms; it takes {} to {}", kLeaseKey, lease.count(),
                kMinLease.count(), quorum::kMaxLease.count());
  }
  for (const std::string& directory : location.unused_directories) {
    LogWarning("journal: {} gets no copy; only the JournalNodes do", directory);
  }
  quorum::Options options = {.addresses = location.Voters(),
                             .journal_id = location.journal_id,
                             .cluster_id = cluster_id,
                             .name = name,
                             .seed = RandomNumber(),
                             .lease = location.embedded() ? milliseconds(0) : lease,
                             .max_uncommitted_bytes = kMaxUncommittedBytes};
  std::unique_ptr<Transport> transport = location.MakeTransport(disk, clock);
  if (location.embedded()) {
    RETURN_IF_ERROR(ProbeEmbedded(*transport, options));
    LogInfo("journal: embedded, with its only copy in {}", location.directory);
  }
  return MakeDriver(std::move(options), std::move(transport),
                    {.prompt = lease, .transfer = transfer}, clock);
}

}  // namespace weft::journal
