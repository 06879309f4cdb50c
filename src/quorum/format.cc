#include "quorum/format.h"

#include <algorithm>

#include "quorum/membership.h"

namespace weft::quorum {

Result<std::vector<Request>> FormatRequests(const FormatOptions& options) {
  RETURN_IF_ERROR(CheckPosition(options.base));
  std::mt19937_64 random(options.seed);
  VoterRecord record;
  record.set_cluster_id(options.cluster_id);
  record.set_promised_epoch(std::max(options.base.epoch, options.spent).value());
  *record.mutable_base() = ToProto(options.base);
  Membership& membership = *record.mutable_membership();
  membership.set_format_id(NewId(random));
  membership.set_epoch(record.promised_epoch());
  for (const std::string& address : options.addresses) {
    Membership::Seat& seat = *membership.add_seats();
    seat.set_address(address);
    seat.set_voter_id(NewId(random));
  }
  RETURN_IF_ERROR(CheckMembership(membership));

  std::vector<Request> requests;
  for (const Membership::Seat& seat : membership.seats()) {
    record.set_voter_id(seat.voter_id());
    requests.push_back(NewRequest(options.journal_id, options.cluster_id));
    *requests.back().mutable_format()->mutable_record() = record;
  }
  return requests;
}

}  // namespace weft::quorum
