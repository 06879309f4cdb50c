// IsFormatted and Format, which need every copy of the journal and not just a majority.

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <thread>

#include "journal/journal.h"
#include "journal/location.h"

namespace weft::journal {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

constexpr std::string_view kPatienceKey = "dfs.qjournal.start-segment.timeout.ms";
constexpr std::chrono::milliseconds kDefaultPatience = std::chrono::seconds(20);
constexpr std::chrono::milliseconds kRetryPause(20);

// A JournalNode that was started a moment ago may not be listening yet.
Result<quorum::Response> CallUntil(Deadline deadline, Link& link, const quorum::Request& request) {
  Result<quorum::Response> response = link.Call(request);
  while (!response && response.error().code() == Code::kUnreachable &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kRetryPause);
    Result<quorum::Response> again = link.Call(request);
    if (!again && again.error().code() == Code::kTimeout) break;  // The earlier error says more.
    response = std::move(again);
  }
  return response;
}

Result<std::vector<quorum::Response>> AskEveryCopy(const Config& config, Disk& disk,
                                                   const quorum::Request& request) {
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  ASSIGN_OR_RETURN(const auto patience, config.GetDuration(kPatienceKey, kDefaultPatience,
                                                           std::chrono::milliseconds(1)));
  const Deadline deadline = std::chrono::steady_clock::now() + patience;
  const std::vector<std::unique_ptr<Link>> links = location.MakeLinks(disk);
  std::vector<std::future<Result<quorum::Response>>> calls;
  calls.reserve(links.size());
  for (const std::unique_ptr<Link>& link : links) {
    calls.push_back(
        std::async(std::launch::async, CallUntil, deadline, std::ref(*link), std::cref(request)));
  }

  std::vector<quorum::Response> responses;
  std::optional<Error> failure;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (calls[i].wait_until(deadline) == std::future_status::timeout) links[i]->Close();
    Result<quorum::Response> response = calls[i].get();
    if (response) {
      responses.push_back(*std::move(response));
      continue;
    }
    const Error error = response.error().While(links[i]->name());
    failure =
        failure ? Fail(failure->code(), "{}; {}", failure->message(), error.message()) : error;
  }
  if (failure) return *failure;
  return responses;
}

}  // namespace

Result<bool> IsFormatted(const Config& config, Disk& disk) {
  quorum::Request request;
  request.mutable_inspect();
  ASSIGN_OR_RETURN(const auto responses, AskEveryCopy(config, disk, request));
  return std::ranges::any_of(responses, [](const quorum::Response& response) {
    return response.inspection().holds_data();
  });
}

Result<void> Format(const Config& config, Disk& disk, const std::string& cluster_id,
                    Position /*base*/, Epoch /*spent*/) {
  // No copy is erased unless all are in reach.
  RETURN_IF_ERROR(IsFormatted(config, disk));
  quorum::Request request;
  request.set_cluster_id(cluster_id);
  request.mutable_format();
  RETURN_IF_ERROR(AskEveryCopy(config, disk, request));
  return {};
}

}  // namespace weft::journal
