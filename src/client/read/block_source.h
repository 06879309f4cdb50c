#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "client/block_reader.h"
#include "client/read/block_stream.h"
#include "client/read/local/local_replica.h"
#include "client/transfer_context.h"

namespace weft::client {

class BlockSource;

/// One try at some bytes of one block.
struct Fetch {
  BlockSource* source = nullptr;
  std::uint64_t offset = 0;
  MutableBytes into;
  /// If a request has to be made, it asks for everything up to here, for the fetches that follow.
  std::uint64_t horizon = 0;
  bool succeeded = false;
};

/// How a source is to be used, beyond what its holders' behaviour says.
struct SourceTerms {
  static SourceTerms From(const ReadOptions& options) {
    return {.stop = options.stop,
            .use_domain_socket = options.use_domain_socket,
            .meter = options.meter};
  }

  /// Makes its fetches fail, also one that is waiting.
  std::stop_token stop{};
  /// Among sources that are equally well, decoding takes the lowest.
  int preference = 0;
  /// Even the slowest other source comes first.
  bool last_resort = false;
  /// It also counts as slow if it keeps lagging behind those that are fetched with it. Only for a
  /// context without spare cores, and for all the sources of a group alike.
  bool must_keep_up = false;
  /// These two are as in ReadOptions.
  bool use_domain_socket = false;
  ReadMeter* meter = nullptr;
};

/// A replicated or internal block, the DataNodes that hold it, and how they have behaved.
class BlockSource {
 public:
  static constexpr int kUnusable = INT_MAX;

  struct HolderFailure {
    std::size_t position = 0;  ///< In the order of AddHolder.
    Error error;
  };

  BlockSource(TransferContext& context, hadoop::ExtendedBlock block, SourceTerms terms = {})
      : context_(&context), block_(std::move(block)), terms_(std::move(terms)) {}

  void AddHolder(const hadoop::DatanodeInfo& node, const hadoop::Token& token);

  /// Tries each fetch once, side by side, on its source's best holder. The sources must be usable
  /// and distinct. Each failure counts against the holder, so trying again comes to an end. The
  /// fetches of sources that must keep up may be reordered.
  static void FetchAll(std::span<Fetch> fetches, const CorruptionHandler& on_corruption);

  /// The first half of that: sends every request that is needed, and awaits no reply.
  static void RequestAll(std::span<Fetch> fetches);

  /// See BlockReader::Map.
  std::optional<MappedBytes> Map(std::uint64_t offset, std::size_t length);

  /// The strikes against the best holder, or kUnusable if all have failed.
  int rank() const;
  /// Gives failed holders another chance: they may have come back, or be corrupt only elsewhere.
  void Forgive();
  bool has_failures() const;
  std::vector<HolderFailure> failures() const;
  /// The block's name, and why each holder failed.
  std::string DescribeFailures() const;

  std::uint64_t length() const { return block_.num_bytes(); }
  int preference() const { return terms_.preference; }
  std::uint64_t fetched_bytes() const { return fetched_bytes_; }
  /// How the block is stored; known after a fetch has succeeded.
  std::optional<ec::ChecksumSpec> checksum() const { return checksum_; }

 private:
  static constexpr int kLoans = 2;

  struct Holder {
    hadoop::DatanodeInfo node;
    hadoop::Token token;
    Address address;
    std::optional<Error> failure{};
    bool reported = false;
    // Since its last success:
    bool hung_up = false;
    Duration waited{};
    /// A replica that has changed is borrowed again, but not one that keeps failing.
    int loans_left = kLoans;
  };

  static void StrikeLaggards(std::span<const Fetch> fetches);
  int RankOf(const Holder& holder) const;
  void ChooseHolder();
  bool UsesDomainSocket() const;
  bool Borrow();
  std::optional<wire::Socket> TakeConnection();
  void Request(Result<wire::Socket> socket, const Fetch& fetch);
  bool Receive(const Fetch& fetch);
  bool ReadLocal(const Fetch& fetch);
  bool ReadStream(const Fetch& fetch);
  void Count(std::uint64_t bytes, bool mapped);
  Result<void> ReadUnlessStopped(const Fetch& fetch);
  void Blame(const Error& error);
  void ReportCorruption(const CorruptionHandler& on_corruption);

  TransferContext* context_;
  hadoop::ExtendedBlock block_;
  SourceTerms terms_;
  std::uint64_t fetched_bytes_ = 0;
  std::optional<ec::ChecksumSpec> checksum_;
  std::vector<Holder> holders_;
  std::size_t current_ = 0;
  Duration patience_{};                // With the current holder.
  Duration last_wait_{};               // For the last fetch.
  Duration lag_{};                     // The waiting that neither size nor other sources explain.
  std::optional<BlockStream> stream_;  // From the current holder.
  std::optional<LocalReader> local_;   // In its place.
};

}  // namespace weft::client
