#include <algorithm>
#include <string>
#include <vector>

#include "client/block_reader.h"
#include "client/striping.h"
#include "common/log.h"
#include "datanode/transfer/block_digest.h"
#include "datanode/transfer/operations.h"
#include "ec/geometry.h"
#include "wire/convert.h"
#include "wire/data_transfer.h"

namespace weft::datanode {
namespace {

using Digest = hadoop::OpBlockChecksumResponse;

// Room for a surplus copy or two of every internal block.
constexpr int kMaxGroupLocations = 4 * ec::kMaxWidth;

// The request's group and locations, checked, as a reader takes them.
Result<hadoop::LocatedBlock> LocateGroup(const hadoop::OpBlockGroupChecksum& request,
                                         const EcPolicy& policy) {
  RETURN_IF_ERROR(ec::ValidatePolicy(policy));
  const int locations = request.datanodes().datanodes_size();
  if (locations > kMaxGroupLocations) {
    return Fail(Code::kInvalidArgument, "{} locations exceed the limit of {}", locations,
                kMaxGroupLocations);
  }
  if (request.block_indices_size() != locations) {
    return Fail(Code::kInvalidArgument, "{} DataNodes come with {} indices", locations,
                request.block_indices_size());
  }
  const hadoop::ExtendedBlock& group = request.header().block();
  if (request.requested_num_bytes() > group.num_bytes()) {
    return Fail(Code::kInvalidArgument, "{} has {} bytes, fewer than the {} asked for",
                client::BlockName(group), group.num_bytes(), request.requested_num_bytes());
  }
  hadoop::LocatedBlock located;
  *located.mutable_b() = group;
  *located.mutable_block_token() = request.header().token();
  *located.mutable_locs() = request.datanodes().datanodes();
  *located.mutable_block_tokens() = request.block_tokens();
  for (const std::uint32_t index : request.block_indices()) {
    // An index too large for its byte must not wrap around to a valid one.
    located.mutable_block_indices()->push_back(
        static_cast<char>(std::min<std::uint32_t>(index, ec::kMaxWidth)));
  }
  RETURN_IF_ERROR(client::CheckGroup(located, policy));
  return located;
}

// Gathers the checksums of the data blocks from their holders, and decodes those that are lost.
class GroupDigester {
 public:
  GroupDigester(const OperationContext& context, const hadoop::OpBlockGroupChecksum& request,
                const EcPolicy& policy, const hadoop::LocatedBlock& located)
      : context_(context), request_(request), policy_(policy), located_(located) {
    options_.set_block_checksum_type(request.block_checksum_options().block_checksum_type());
    if (composite()) options_.set_stripe_length(policy.cell_bytes);
  }

  Result<Digest> Run() {
    const int blocks = std::max(1, ec::NonEmptyDataBlocks(policy_, request_.requested_num_bytes()));
    std::vector<Digest> digests;
    for (int index = 0; index < blocks; ++index) {
      Result<Digest> digest = AskHolders(index, PrefixBytes(index));
      if (!digest) {
        LogInfo("Decoding internal block {} of {} for its checksum: {}", index,
                client::BlockName(group()), digest.error().message());
        ASSIGN_OR_RETURN(digest, Decode(index));
      }
      digests.push_back(*std::move(digest));
    }
    Digest response = digests.front();
    response.set_block_checksum(composite() ? CrcOfCells(digests) : Md5OfBlocks(digests));
    *response.mutable_block_checksum_options() = request_.block_checksum_options();
    return response;
  }

 private:
  const hadoop::ExtendedBlock& group() const { return request_.header().block(); }
  bool composite() const { return options_.block_checksum_type() == hadoop::COMPOSITE_CRC; }
  std::uint64_t PrefixBytes(int index) const {
    return ec::InternalBlockBytes(policy_, request_.requested_num_bytes(), index);
  }

  Result<Digest> AskHolders(int index, std::uint64_t bytes) {
    Result<Digest> digest = Fail(Code::kBlockMissing, "it has no location");
    for (int at = 0; at < located_.locs_size() && !digest; ++at) {
      if (client::IndexAt(located_, at) == index) digest = Ask(at, bytes);
    }
    return digest;
  }

  Result<Digest> Ask(int location, std::uint64_t bytes) {
    hadoop::ExtendedBlock block =
        client::InternalBlock(policy_, group(), client::IndexAt(located_, location));
    block.set_num_bytes(bytes);
    hadoop::OpBlockChecksum request;
    *request.mutable_header() =
        context_.peers->HeaderFor(block, client::TokenAt(located_, location)).base_header();
    *request.mutable_block_checksum_options() = options_;

    const Address address = context_.peers->AddressOf(located_.locs(location));
    ASSIGN_OR_RETURN(wire::Socket socket,
                     wire::Socket::Connect(address, context_.timeouts.checksum_peer_timeout));
    RETURN_IF_ERROR(wire::SendOp(socket, wire::Op::kBlockChecksum, request));
    ASSIGN_OR_RETURN(const hadoop::BlockOpResponse response, client::ReceiveSuccess(socket));
    RETURN_IF_ERROR(Check(response.checksum_response(), bytes));
    return response.checksum_response();
  }

  // Remembers how the first answer was checksummed, and holds the others to that.
  Result<void> Check(const Digest& digest, std::uint64_t bytes) {
    const std::uint64_t expected =
        composite() ? CeilDiv(bytes, policy_.cell_bytes) * ec::kCrcBytes : ec::kMd5Bytes;
    if (digest.block_checksum().size() != expected) {
      return Fail(Code::kProtocol, "its checksum has {} bytes instead of {}",
                  digest.block_checksum().size(), expected);
    }
    ASSIGN_OR_RETURN(const ec::ChecksumSpec spec,
                     ec::ChecksumSpec::Make(digest.crc_type(), digest.bytes_per_crc()));
    if (!spec_) spec_ = spec;
    if (spec_ == spec) return {};
    return Fail(Code::kProtocol, "its checksum type or chunk size differs from the group's");
  }

  // A lost block was checksummed like the others; the checksum of no bytes tells how.
  Result<ec::ChecksumSpec> LearnSpec() {
    std::string causes;
    for (int at = 0; at < located_.locs_size() && !spec_; ++at) {
      if (const Result<Digest> digest = Ask(at, 0); !digest) {
        causes += "; " + digest.error().message();
      }
    }
    if (spec_) return *spec_;
    return Fail(Code::kBlockMissing, "no internal block of {} has a checksum to give{}",
                client::BlockName(group()), causes);
  }

  Result<Digest> Decode(int index) {
    ASSIGN_OR_RETURN(const ec::ChecksumSpec spec, LearnSpec());
    // The reader's buffer for each internal block, and the one below.
    const std::size_t bytes_each = std::max<std::size_t>(policy_.cell_bytes, kMiB);
    ASSIGN_OR_RETURN(
        const BufferBudget::Share share,
        context_.buffers.Take((policy_.data_units + policy_.parity_units + 1) * bytes_each,
                              /*nodes_downstream=*/1));
    ASSIGN_OR_RETURN(const std::unique_ptr<client::GroupReader> reader,
                     client::MakeGroupReader(context_.peers, located_, policy_));
    AlignedBuffer buffer;
    const auto sums_of = [&](std::uint64_t offset, std::size_t bytes,
                             MutableBytes sums) -> Result<void> {
      const MutableBytes data = buffer.Fit(bytes);
      RETURN_IF_ERROR(reader->ReadInternal(index, offset, data));
      ec::ComputeChecksums(spec, data, sums);
      return {};
    };
    return DigestBlock({.spec = spec,
                        .length = ec::InternalBlockBytes(policy_, group().num_bytes(), index),
                        .sums = sums_of},
                       PrefixBytes(index), options_);
  }

  static std::string Md5OfBlocks(const std::vector<Digest>& digests) {
    std::string joined;
    for (const Digest& digest : digests) joined += digest.block_checksum();
    return ec::Md5OfDigests(joined);
  }

  // Each digest lists one block's cells; in the file they take turns.
  std::string CrcOfCells(const std::vector<Digest>& digests) const {
    const std::uint64_t length = request_.requested_num_bytes();
    const auto type = static_cast<ChecksumType>(digests.front().crc_type());
    ec::CrcComposer composer({.type = type, .chunk_bytes = policy_.cell_bytes});
    const auto width = static_cast<std::uint64_t>(policy_.data_units);
    for (std::uint64_t cell = 0; cell < CeilDiv(length, policy_.cell_bytes); ++cell) {
      const ByteView crcs = AsBytes(digests[cell % width].block_checksum());
      composer.Add(
          LoadBigEndian<std::uint32_t>(&crcs[cell / width * ec::kCrcBytes]),
          std::min<std::uint64_t>(policy_.cell_bytes, length - (cell * policy_.cell_bytes)));
    }
    std::string crc;
    if (length > 0) AppendBigEndian(composer.crc(), crc);
    return crc;
  }

  const OperationContext& context_;
  const hadoop::OpBlockGroupChecksum& request_;
  const EcPolicy& policy_;
  const hadoop::LocatedBlock& located_;
  hadoop::BlockChecksumOptions options_;  // For each internal block.
  std::optional<ec::ChecksumSpec> spec_;
};

}  // namespace

Result<Digest> BlockGroupChecksum(const OperationContext& context,
                                  const hadoop::OpBlockGroupChecksum& request) {
  ASSIGN_OR_RETURN(const EcPolicy policy, wire::FromWire(request.ec_policy()));
  ASSIGN_OR_RETURN(const hadoop::LocatedBlock located, LocateGroup(request, policy));
  return GroupDigester(context, request, policy, located).Run();
}

}  // namespace weft::datanode
