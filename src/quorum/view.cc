#include "quorum/view.h"

#include <algorithm>
#include <utility>

#include "quorum/membership.h"

namespace weft::quorum {

Result<View> View::From(const Result<Response>& response) {
  RETURN_IF_ERROR(response);
  const Response::State& state = response->state();
  const VoterRecord& voter = state.voter();
  if (voter.voter_id() == 0 || voter.promised_epoch() >= kCounterLimit) return Misfit();
  RETURN_IF_ERROR(CheckMembership(voter.membership()));
  ASSIGN_OR_RETURN(Outline outline, Outline::From(state));
  const std::uint64_t longest_us = std::chrono::microseconds(kMaxLease).count();
  return View{.voter_id = voter.voter_id(),
              .load_id = state.load_id(),
              .promised = Epoch(voter.promised_epoch()),
              .promised_writer_id = voter.promised_writer_id(),
              .membership = voter.membership(),
              .outline = std::move(outline),
              .cut = FromProto(voter.cut()),
              .committed = FromProto(state.committed()),
              .leased = std::chrono::microseconds(std::min(state.leased_us(), longest_us)),
              .rotten = state.rotten()};
}

}  // namespace weft::quorum
