#include "client/read/block_source.h"

#include <algorithm>

namespace weft::client {
namespace {

/// Less than this is done sooner than a helper wakes.
constexpr std::size_t kMinSharedBytes = 512 * kKiB;
/// A stop cannot cut a connection attempt short.
constexpr Duration kMaxStoppableConnectWait = std::chrono::seconds(2);
/// The slowest source takes up all the waiting, however little slower it is. Above 4 MiB/s, that is
/// not worth a change.
constexpr Duration kFairWaitPerKiB = std::chrono::microseconds(244);
/// A laggard takes this many times as long as all the others.
constexpr int kLaggardFactor = 4;

}  // namespace

void BlockSource::AddHolder(const hadoop::DatanodeInfo& node, const hadoop::Token& token) {
  holders_.push_back({.node = node, .token = token, .address = context_->AddressOf(node)});
}

void BlockSource::FetchAll(std::span<Fetch> fetches, const CorruptionHandler& on_corruption) {
  const bool compare = fetches.size() > 1 && fetches.front().source->terms_.must_keep_up;
  // A delay that all share falls to the one that is read first, so a suspect goes last.
  if (compare) {
    std::ranges::sort(fetches, {}, [](const Fetch& fetch) { return fetch.source->lag_; });
  }
  RequestAll(fetches);
  const auto receive = [fetches](std::size_t i) {
    fetches[i].succeeded = fetches[i].source->Receive(fetches[i]);
  };
  std::size_t bytes = 0;
  for (const Fetch& fetch : fetches) bytes += fetch.into.size();
  if (fetches.size() > 1 && bytes >= kMinSharedBytes) {
    fetches.front().source->context_->cores.ForEach(fetches.size(), receive);
  } else {
    for (std::size_t i = 0; i < fetches.size(); ++i) receive(i);
  }
  for (const Fetch& fetch : fetches) fetch.source->ReportCorruption(on_corruption);
  if (compare && std::ranges::all_of(fetches, &Fetch::succeeded)) StrikeLaggards(fetches);
}

void BlockSource::StrikeLaggards(std::span<const Fetch> fetches) {
  Duration all{};
  for (const Fetch& fetch : fetches) all += fetch.source->last_wait_;
  for (const Fetch& fetch : fetches) {
    BlockSource& source = *fetch.source;
    const Duration fair = (kFairWaitPerKiB * static_cast<int>(fetch.into.size() / kKiB)) +
                          (kLaggardFactor * (all - source.last_wait_));
    source.lag_ = std::max(source.lag_ + source.last_wait_ - fair, Duration::zero());
    if (source.lag_ <= source.patience_) continue;
    source.lag_ = {};
    // A longer wait has had its strike.
    if (source.last_wait_ > source.patience_) continue;
    source.context_->slow_nodes.Strike(source.holders_[source.current_].address);
  }
}

void BlockSource::RequestAll(std::span<Fetch> fetches) {
  std::vector<const Fetch*> unconnected;
  std::vector<Address> addresses;
  Duration patience{};
  for (const Fetch& fetch : fetches) {
    BlockSource& source = *fetch.source;
    source.ChooseHolder();
    if (source.terms_.stop.stop_requested()) {
      source.Blame(Error(Code::kRetryLater, "the read was stopped"));
      continue;
    }
    if (source.stream_ && source.stream_->Reaches(fetch.offset, fetch.into.size())) continue;
    source.stream_.reset();
    const Holder& holder = source.holders_[source.current_];
    auto idle = holder.hung_up ? std::nullopt : source.context_->connections.Take(holder.address);
    if (idle) {
      source.Request(*std::move(idle), fetch);
    } else {
      unconnected.push_back(&fetch);
      addresses.push_back(holder.address);
      patience = std::max(patience, source.patience_);
      if (source.terms_.stop.stop_possible()) {
        patience = std::min(patience, kMaxStoppableConnectWait);
      }
    }
  }
  if (addresses.empty()) return;
  std::vector<Result<wire::Socket>> sockets = wire::Socket::ConnectAll(addresses, patience);
  for (std::size_t i = 0; i < sockets.size(); ++i) {
    unconnected[i]->source->Request(std::move(sockets[i]), *unconnected[i]);
  }
}

int BlockSource::RankOf(const Holder& holder) const {
  return holder.failure ? kUnusable : context_->slow_nodes.strikes(holder.address);
}

int BlockSource::rank() const {
  int best = kUnusable;
  for (const Holder& holder : holders_) best = std::min(best, RankOf(holder));
  return terms_.last_resort && best != kUnusable ? best + SlowNodes::kMaxStrikes + 1 : best;
}

void BlockSource::ChooseHolder() {
  int best = RankOf(holders_.at(current_));
  for (std::size_t i = 0; i < holders_.size() && best > 0; ++i) {
    if (const int rank = RankOf(holders_[i]); rank < best) {
      best = rank;
      current_ = i;
      stream_.reset();
    }
  }
  INVARIANT(best != kUnusable, "{} has no holder left", BlockName(block_));
  const TransferSettings& settings = context_->settings;
  patience_ = std::min(settings.slow_read_threshold * (1 << best), settings.socket_timeout);
}

void BlockSource::Request(Result<wire::Socket> socket, const Fetch& fetch) {
  const std::uint64_t end = std::max(fetch.horizon, fetch.offset + fetch.into.size());
  Result<BlockStream> stream =
      socket ? BlockStream::Request(*std::move(socket),
                                    context_->HeaderFor(block_, holders_[current_].token),
                                    fetch.offset, end)
             : socket.error();
  if (stream) {
    stream_.emplace(*std::move(stream));
    if (!context_->verifies_checksums) stream_->SkipVerification();
  } else {
    Blame(stream.error());
  }
}

Result<void> BlockSource::ReadUnlessStopped(const Fetch& fetch) {
  const std::stop_callback interrupt(terms_.stop, [this] { stream_->Interrupt(); });
  return stream_->Read(fetch.offset, fetch.into, patience_);
}

bool BlockSource::Receive(const Fetch& fetch) {
  if (!stream_) return false;
  const Instant start = context_->clock.Now();
  if (const Result<void> read = ReadUnlessStopped(fetch); !read) {
    Blame(read.error());
    return false;
  }
  fetched_bytes_ += fetch.into.size();
  checksum_ = stream_->checksum();
  if (stream_->exhausted()) {
    if (auto socket = stream_->Finish()) context_->connections.Put(*std::move(socket));
    stream_.reset();
  }
  Holder& holder = holders_[current_];
  holder.hung_up = false;
  holder.waited = {};
  last_wait_ = context_->clock.Now() - start;
  // A node that trickles never times out.
  if (last_wait_ > patience_) context_->slow_nodes.Strike(holder.address);
  return true;
}

void BlockSource::Blame(const Error& error) {
  stream_.reset();
  Holder& holder = holders_[current_];
  if (error.code() == Code::kTimeout) {
    context_->slow_nodes.Strike(holder.address);
    holder.waited += patience_;
    if (holder.waited < context_->settings.socket_timeout) return;
  }
  // A healthy node hangs up on a connection that has been idle, so the first time is free.
  if (error.code() == Code::kUnreachable && !std::exchange(holder.hung_up, true)) return;
  holder.failure = error;
}

void BlockSource::ReportCorruption(const CorruptionHandler& on_corruption) {
  Holder& holder = holders_[current_];
  if (!on_corruption || !holder.failure || holder.failure->code() != Code::kChecksum) return;
  if (!std::exchange(holder.reported, true)) on_corruption(block_, holder.node);
}

void BlockSource::Forgive() {
  for (Holder& holder : holders_) holder.failure.reset();
}

bool BlockSource::has_failures() const {
  return std::ranges::any_of(holders_, [](const Holder& h) { return h.failure.has_value(); });
}

std::vector<BlockSource::HolderFailure> BlockSource::failures() const {
  std::vector<HolderFailure> failures;
  for (std::size_t i = 0; i < holders_.size(); ++i) {
    if (holders_[i].failure) failures.push_back({i, *holders_[i].failure});
  }
  return failures;
}

std::string BlockSource::DescribeFailures() const {
  std::vector<std::string_view> causes;
  for (const Holder& holder : holders_) {
    if (holder.failure) causes.emplace_back(holder.failure->message());
  }
  if (holders_.empty()) causes.emplace_back("no live DataNode has a good copy");
  return fmt::format("{} ({})", BlockName(block_), fmt::join(causes, "; "));
}

}  // namespace weft::client
