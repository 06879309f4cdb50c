#include "sim/model/describe.h"

namespace weft::sim {
namespace {

std::uint64_t Short(std::uint64_t id) { return id % 10'000; }

std::string Show(const proto::JournalPosition& position) {
  return fmt::format("{}.{}", position.epoch(), position.txid());
}

std::string Show(const quorum::Batch& batch) {
  return fmt::format("({}, {}]", Show(batch.previous()),
                     Show(quorum::ToProto(quorum::EndOf(batch))));
}

std::string Show(const quorum::Membership& membership) {
  std::string text = fmt::format("members {}.{}", membership.epoch(), membership.version());
  for (const auto& seat : membership.seats()) {
    text += fmt::format(" {}={}", seat.address(), Short(seat.voter_id()));
  }
  return text;
}

std::string Show(const quorum::Request::Append& append) {
  return fmt::format("append {} by {}, committed {}, purge {}{}{}{}", Show(append.batch()),
                     Short(append.writer_id()), Show(append.committed()), append.purge_through(),
                     append.restart() ? ", restart" : "", append.reaches_end() ? ", end" : "",
                     append.has_membership() ? ", " + Show(append.membership()) : "");
}

std::string Show(const quorum::Response::State& state) {
  const quorum::VoterRecord& voter = state.voter();
  std::string text = fmt::format("voter {}, promised {} to {}, leased {} ms, committed {}, {}, log",
                                 Short(voter.voter_id()), voter.promised_epoch(),
                                 Short(voter.promised_writer_id()), state.leased_us() / 1000,
                                 Show(state.committed()), Show(voter.membership()));
  for (const proto::JournalPosition& mark : state.outline()) text += " " + Show(mark);
  if (voter.has_cut()) text += ", cut " + Show(voter.cut());
  if (state.has_batch()) text += ", batch " + Show(state.batch());
  return state.rotten() ? text + ", rotten" : text;
}

}  // namespace

std::string Describe(const quorum::Request& request) {
  switch (request.call_case()) {
    case quorum::Request::kEnroll:
      return fmt::format("enroll for {}", Short(request.voter_id()));
    case quorum::Request::kPoll:
      return request.poll().has_after() ? "poll after " + Show(request.poll().after()) : "poll";
    case quorum::Request::kPromise:
      return fmt::format("promise {} to {}, kind {}", request.promise().epoch(),
                         Short(request.promise().writer_id()),
                         static_cast<int>(request.promise().kind()));
    case quorum::Request::kAppend:
      return Show(request.append());
    case quorum::Request::kRead:
      return fmt::format("read {} to {}", request.read().first_txid(), request.read().last_txid());
    case quorum::Request::kRenew:
      return request.renew().extend() ? "renew" : "renew without extending";
    case quorum::Request::kRelease:
      return fmt::format("release {} for '{}'", Short(request.release().writer_id()),
                         request.release().successor());
    default:
      return fmt::format("watch past {}", request.watch().committed_txid());
  }
}

std::string Describe(const quorum::Response& response) {
  if (response.has_state()) return Show(response.state());
  if (response.has_batch()) return "batch " + Show(response.batch());
  if (response.has_done()) return response.done().rotten() ? "done, rotten" : "done";
  const quorum::Response::Lease& lease = response.lease();
  return fmt::format("lease {}, promised {}, committed {}", lease.held() ? "held" : "not held",
                     lease.promised_epoch(), Show(lease.committed()));
}

}  // namespace weft::sim
