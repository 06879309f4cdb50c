#include "cli/mover/run.h"

#include "cli/balancer/held_run.h"
#include "cli/balancer/interruption.h"
#include "cli/shell/format.h"
#include "cli/shell/shell.h"

namespace weft::cli {
namespace {

using MoveAnswer = proto::MoveResponse;

constexpr std::chrono::seconds kMoverProgressPeriod{10};

class MoverRun {
 public:
  MoverRun(client::NameNode& name_node, proto::MoveRequest request,
           const std::function<void()>& on_granted)
      : name_node_(name_node), on_granted_(on_granted), start_(std::move(request)) {
    start_.set_version(proto::MOVER_PROTOCOL_CURRENT);
    start_.set_run_id(NewRunId());
    renewal_ = start_;
    renewal_.clear_paths();
  }

  Result<BalancerEnding> Run() {
    Result<BalancerEnding> ending = Follow();
    if (earlier_pieces_ + latest_.moved_pieces() > 0) PrintProgress();
    renewal_.set_ends(true);
    MoveAnswer unread;
    GiveRunBack(name_node_, {"move", renewal_, unread, client::CallKind::kRepeatable});
    return ending;
  }

 private:
  Result<BalancerEnding> Follow() {
    const Instant began = SystemClock().Now();
    Instant next_progress = began + kMoverProgressPeriod;
    bool starts = true;
    while (true) {
      MoveAnswer answer;
      const Result<void> asked = AskAboutRun(
          name_node_, {"move", starts ? start_ : renewal_, answer, client::CallKind::kRepeatable});
      if (WasInterrupted()) {
        return BalancerEnding{BalancerExit::kInterrupted, "The mover was stopped."};
      }
      RETURN_IF_ERROR(asked);
      if (std::optional<BalancerEnding> ending = Take(answer)) return *std::move(ending);
      starts = answer.state() == MoveAnswer::NEEDS_PATHS;
      if (SystemClock().Now() >= next_progress) {
        next_progress = SystemClock().Now() + kMoverProgressPeriod;
        PrintProgress();
      }
      PauseBetweenAsks(began);
    }
  }

  std::optional<BalancerEnding> Take(const MoveAnswer& answer) {
    if (answer.state() == MoveAnswer::BARRED) {
      // A holder that was killed never renews its lease, which is then waited out.
      const auto before = std::exchange(rival_renewals_, answer.renewals());
      if (!before || *before == answer.renewals()) return std::nullopt;
      return BalancerEnding{
          BalancerExit::kFailed,
          fmt::format("Another Mover is running, that of {}.", HideUnprintable(answer.holder()))};
    }
    if (answer.state() == MoveAnswer::NEEDS_PATHS) {
      earlier_bytes_ += latest_.moved_bytes();
      earlier_pieces_ += latest_.moved_pieces();
    }
    const bool first = std::exchange(latest_, answer).state() == MoveAnswer::UNKNOWN;
    if (first && answer.state() == MoveAnswer::SAFE_MODE) {
      return BalancerEnding{BalancerExit::kFailed, "The NameNode is in safe mode."};
    }
    if (answer.state() == MoveAnswer::WORKING) on_granted_();
    if (answer.state() != MoveAnswer::ENDED) return std::nullopt;

    const std::uint64_t left = answer.stuck_blocks() + answer.failed_blocks();
    if (left == 0) {
      return BalancerEnding{BalancerExit::kLevel,
                            "Mover Successful: all blocks satisfy the specified storage policy."};
    }
    Warn(fmt::format("mover: {} blocks do not match their policy; of the last: {}", left,
                     answer.last_trouble()));
    if (answer.failed_blocks() == 0) {
      return BalancerEnding{BalancerExit::kNoPairs, "Some blocks can't be moved."};
    }
    return BalancerEnding{
        BalancerExit::kNoProgress,
        fmt::format("Failed to move some blocks after {} retries.", start_.retries())};
  }

  void PrintProgress() const {
    PrintLine("{:<24} Moved {} in {} replicas and internal blocks", BalancerTimeStamp(),
              FormatBytes(earlier_bytes_ + latest_.moved_bytes()),
              earlier_pieces_ + latest_.moved_pieces());
    FlushOutput();
  }

  client::NameNode& name_node_;
  const std::function<void()>& on_granted_;
  proto::MoveRequest start_;
  proto::MoveRequest renewal_;

  std::optional<std::uint64_t> rival_renewals_;
  MoveAnswer latest_;  // Under a lease.
  // At other NameNodes, or before a restart.
  std::uint64_t earlier_bytes_ = 0;
  std::uint64_t earlier_pieces_ = 0;
};

}  // namespace

Result<BalancerEnding> HoldMoverRun(client::NameNode& name_node, proto::MoveRequest request,
                                    const std::function<void()>& on_granted) {
  return MoverRun(name_node, std::move(request), on_granted).Run();
}

}  // namespace weft::cli
