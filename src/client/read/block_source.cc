#include "client/read/block_source.h"

#include <algorithm>

#include "client/read/local/local_nodes.h"
#include "client/read/read_meter.h"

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
    if (source.Borrow()) continue;
    if (auto ready = source.TakeConnection()) {
      source.Request(*std::move(ready), fetch);
    } else {
      unconnected.push_back(&fetch);
      addresses.push_back(source.holders_[source.current_].address);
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
      local_.reset();
    }
  }
  INVARIANT(best != kUnusable, "{} has no holder left", BlockName(block_));
  const TransferSettings& settings = context_->settings;
  patience_ = std::min(settings.slow_read_threshold * (1 << best), settings.socket_timeout);
}

bool BlockSource::UsesDomainSocket() const {
  return terms_.use_domain_socket && context_->local_nodes && IsOnThisHost(holders_[current_].node);
}

bool BlockSource::Borrow() {
  Holder& holder = holders_[current_];
  if (local_ || holder.loans_left == 0 || !UsesDomainSocket()) return local_.has_value();
  auto replica = context_->local_nodes->Borrow(holder.node, block_, holder.token);
  holder.loans_left = replica ? holder.loans_left - 1 : 0;
  if (replica) local_.emplace(std::move(replica), context_->verifies_checksums);
  return local_.has_value();
}

/// One that needs no waiting.
std::optional<wire::Socket> BlockSource::TakeConnection() {
  const Holder& holder = holders_[current_];
  if (holder.hung_up) return std::nullopt;
  if (UsesDomainSocket()) {
    if (auto socket = context_->local_nodes->ConnectForData(holder.node)) return socket;
  }
  return context_->connections.Take(holder.address);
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

bool BlockSource::ReadStream(const Fetch& fetch) {
  if (!stream_) return false;
  if (const Result<void> read = ReadUnlessStopped(fetch); !read) {
    Blame(read.error());
    return false;
  }
  checksum_ = stream_->checksum();
  if (stream_->exhausted()) {
    if (auto socket = stream_->Finish()) context_->connections.Put(*std::move(socket));
    stream_.reset();
  }
  return true;
}

/// A failure is not blamed on the holder: the next tries go through it, and show any damage.
bool BlockSource::ReadLocal(const Fetch& fetch) {
  if (!local_->Read(fetch.offset, fetch.into, fetch.horizon)) {
    local_->replica().Spoil();
    local_.reset();
    return false;
  }
  checksum_ = local_->replica().checksum();
  holders_[current_].loans_left = kLoans - 1;
  return true;
}

std::optional<MappedBytes> BlockSource::Map(std::uint64_t offset, std::size_t length) {
  if (rank() == kUnusable) return std::nullopt;
  ChooseHolder();
  for (; Borrow(); local_.reset()) {
    stream_.reset();
    Result<MappedBytes> mapped = local_->replica().Map(offset, length);
    if (!mapped) continue;
    holders_[current_].loans_left = kLoans - 1;
    Count(length, /*mapped=*/true);
    return *std::move(mapped);
  }
  return std::nullopt;
}

void BlockSource::Count(std::uint64_t bytes, bool mapped) {
  fetched_bytes_ += bytes;
  if (!terms_.meter) return;
  terms_.meter->Add({.bytes = bytes,
                     .local_bytes = local_ || IsOnThisHost(holders_[current_].node) ? bytes : 0,
                     .short_circuit_bytes = local_ ? bytes : 0,
                     .mapped_bytes = mapped ? bytes : 0});
}

bool BlockSource::Receive(const Fetch& fetch) {
  const Instant start = context_->clock.Now();
  if (!(local_ ? ReadLocal(fetch) : ReadStream(fetch))) return false;
  Count(fetch.into.size(), /*mapped=*/false);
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
  local_.reset();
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
