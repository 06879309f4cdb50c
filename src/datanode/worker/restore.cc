#include "datanode/worker/restore.h"

#include <algorithm>
#include <list>

#include "datanode/worker/examine.h"
#include "datanode/worker/piece_sink.h"
#include "datanode/worker/recipes.h"

namespace weft::datanode {
namespace {

bool IsMismatch(const Result<void>& outcome) {
  return !outcome && outcome.error().code() == Code::kChecksum;
}

class Restoration {
 public:
  Restoration(const Workshop& shop, const Subject& subject, Places sources, const Places& targets,
              const proto::RestoreTask& task, const std::stop_token& stop)
      : shop_(shop),
        subject_(subject),
        stop_(stop),
        decode_(task.decode()),
        balances_(task.balances()),
        sources_(std::move(sources)) {
    for (const proto::PiecePlace& place : targets) targets_.push_back({place});
  }

  Result<void> Run() {
    ASSIGN_OR_RETURN(Recipe first, FirstRecipe(subject_, sources_, Wanted()));
    if (decode_ && subject_.striped()) first.spared = Wanted();
    Result<void> outcome = Follow(first);
    if (IsMismatch(outcome)) outcome = TryCarefully(outcome.error());
    RETURN_IF_ERROR(outcome);
    return target_failure_;
  }

  void CopyTo(proto::TaskResult& result) const {
    for (const auto& [index, crc] : made_) (*result.mutable_crcs())[index] = crc;
    culprits_.CopyTo(result);
    // Whatever broke after a stop was broken by it.
    if (stop_.stop_requested()) result.clear_unreachable();
  }

 private:
  struct Target {
    proto::PiecePlace place;
    std::unique_ptr<PieceSink> sink{};
  };

  std::vector<int> Wanted() const {
    std::vector<int> indices;
    for (const Target& target : targets_) {
      const int index = IndexOf(target.place);
      if (std::ranges::count(indices, index) == 0) indices.push_back(index);
    }
    return indices;
  }

  // Something is wrong that no chunk's checksum shows. Finds out what, and does without it.
  Result<void> TryCarefully(const Error& mismatch) {
    RETURN_IF_ERROR(Examine(shop_, subject_, sources_, culprits_, stop_));
    Places sound = sources_;
    std::erase_if(sound, [this](const proto::PiecePlace& place) {
      return Includes(culprits_.damaged, place) || Includes(culprits_.unreachable, place);
    });
    Result<void> outcome = mismatch.While("too few of the sources are sound");
    for (const Recipe& recipe : CarefulRecipes(subject_, sound, Wanted())) {
      outcome = Follow(recipe);
      if (!IsMismatch(outcome)) break;
    }
    return outcome;
  }

  Result<void> Follow(const Recipe& recipe) {
    ASSIGN_OR_RETURN(RepairMemory::Lanes lanes,
                     shop_.memory.Take(PieceMaker::LanesFor(subject_), subject_.PieceBytes(0)));
    // If it hangs in its disk, other repairs must not wait for it.
    const std::stop_callback make_room(stop_, [&lanes] { lanes.of_repair.reset(); });
    PieceMaker maker(shop_.peers, subject_, recipe, stop_);
    const Result<PieceCrcs> crcs = Stream(maker, lanes.lane_bytes, IsCopying(recipe));
    const bool stopped = stop_.stop_requested();
    if (crcs && !stopped) Finalize(*crcs);
    for (Target& target : targets_) target.sink.reset();
    if (stopped) return Stopped();
    maker.Blame(culprits_);
    RETURN_IF_ERROR(crcs);
    BlameWrongParity(*crcs);
    return {};
  }

  static bool IsCopying(const Recipe& recipe) {
    return recipe.derived.empty() && recipe.spared.empty() &&
           std::ranges::all_of(recipe.fetched,
                               [&](int index) { return HasIndex(recipe.sources, index); });
  }

  Result<PieceCrcs> Stream(PieceMaker& maker, std::size_t lane_bytes, bool copying) {
    const std::uint64_t length = maker.length();
    std::uint64_t offset = 0;
    do {
      shop_.right_of_way.Yield();
      const std::size_t count = std::min<std::uint64_t>(lane_bytes, length - offset);
      ASSIGN_OR_RETURN(const std::uint64_t read_bytes, maker.Advance(count));
      std::uint64_t written_bytes = 0;
      ForEachTarget([&](Target& target) {
        written_bytes += maker.Window(IndexOf(target.place)).size();
        return Write(maker, target);
      });
      if (targets_.empty()) return target_failure_.error();
      RETURN_IF_ERROR(KeepToLimits(copying, read_bytes, written_bytes));
      offset += count;
    } while (offset < length);
    return maker.Verdict();
  }

  Result<void> KeepToLimits(bool copying, std::uint64_t read_bytes,
                            std::uint64_t written_bytes) const {
    RepairLimits& limits = shop_.limits;
    if (balances_) return limits.moves.Pass(written_bytes, stop_);
    if (!copying) RETURN_IF_ERROR(limits.rebuild_reads.Pass(read_bytes, stop_));
    return (copying ? limits.copies : limits.rebuild_writes).Pass(written_bytes, stop_);
  }

  // A sink opens only now, when a source has shown how the pieces are checksummed.
  Result<void> Write(const PieceMaker& maker, Target& target) const {
    const int index = IndexOf(target.place);
    if (!target.sink) {
      ASSIGN_OR_RETURN(target.sink, PieceSink::Open(shop_, subject_.Piece(index), target.place,
                                                    maker.checksum(), stop_));
    }
    return target.sink->Write(maker.Window(index));
  }

  void Finalize(const PieceCrcs& crcs) {
    for (const Target& target : targets_) target.sink->BeginFinalize();
    ForEachTarget([](Target& target) { return target.sink->Finalize(); });
    for (const int index : Wanted()) made_[index] = crcs.at(index);
  }

  // A target that fails is left out from then on, and the others go on.
  template <typename Step>
  void ForEachTarget(Step step) {
    targets_.remove_if([&](Target& target) {
      const Result<void> outcome = step(target);
      if (outcome) return false;
      const Error cause(Code::kIo, outcome.error().message());
      if (!stop_.stop_requested()) culprits_.Add(subject_, target.place, cause);
      if (target_failure_) target_failure_ = cause;
      return true;
    });
  }

  // `crcs` have been checked, so where they differ from a record, the writer erred.
  void BlameWrongParity(const PieceCrcs& crcs) {
    for (const proto::PiecePlace& place : sources_) {
      const int index = IndexOf(place);
      const auto recorded = subject_.RecordedCrc(index);
      if (recorded && crcs.contains(index) && crcs.at(index) != *recorded) {
        culprits_.Add(subject_, place, Error(Code::kChecksum, "it is not the parity of the data"));
      }
    }
  }

  const Workshop& shop_;
  const Subject& subject_;
  const std::stop_token& stop_;
  const bool decode_;
  const bool balances_;
  const Places sources_;
  std::list<Target> targets_;
  Result<void> target_failure_;  // The first.
  Culprits culprits_;
  PieceCrcs made_;
};

}  // namespace

Result<void> Restore(const Workshop& shop, const std::string& pool, const proto::RestoreTask& task,
                     const std::stop_token& stop, proto::TaskResult& result) {
  ASSIGN_OR_RETURN(const Subject subject, Subject::From(pool, task.block()));
  ASSIGN_OR_RETURN(Places sources, subject.Checked(task.sources()));
  ASSIGN_OR_RETURN(const Places targets, subject.Checked(task.targets()));
  if (targets.empty() || task.targets_size() > Subject::kMaxPlaces) {
    return Fail(Code::kInvalidArgument, "a restore takes from 1 to {} targets, not {}",
                Subject::kMaxPlaces, task.targets_size());
  }
  Restoration restoration(shop, subject, std::move(sources), targets, task, stop);
  const Result<void> outcome = restoration.Run();
  restoration.CopyTo(result);
  if (outcome) return {};
  return outcome.error().While("restoring " + client::BlockName(subject.block()));
}

}  // namespace weft::datanode
