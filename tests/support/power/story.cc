#include "support/power/story.h"

#include <absl/strings/str_join.h>

#include <atomic>
#include <cerrno>
#include <future>
#include <random>
#include <vector>

#include "common/host.h"
#include "support/eventually.h"
#include "support/power/file_layer.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::test::power {
namespace {

// More than there are cores, since stories wait for timers.
constexpr int kSweepThreads = 6;

struct Moment {
  std::string name;
  DiskImage image;
  Audit audit;
};

Result<void> Explained(const Result<void>& outcome, std::string_view context) {
  return outcome ? outcome : outcome.error().While(context);
}

/// Runs `job` for 0, 1, ... until one returns false, and gathers the first failures.
Result<void> Sweep(const std::function<Result<bool>(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> more = true;
  const auto work = [&]() -> Result<void> {
    while (more) {
      const Result<bool> outcome = job(next++);
      if (!outcome || !*outcome) more = false;
      RETURN_IF_ERROR(outcome);
    }
    return {};
  };
  std::vector<std::future<Result<void>>> workers(kSweepThreads);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  std::vector<std::string> failures;
  for (auto& worker : workers) {
    if (const Result<void> outcome = worker.get(); !outcome) {
      failures.push_back(outcome.error().message());
    }
  }
  if (failures.empty()) return {};
  return Error(Code::kIo, absl::StrJoin(failures, "\n"));
}

/// Plays `work` under a layer, and returns each moment at which a sync began, and the end.
Result<std::vector<Moment>> Record(const std::string& root, const std::string& dropped_syncs,
                                   const std::function<Audit()>& promises,
                                   const std::function<Result<void>()>& work) {
  std::vector<Moment> moments;
  const auto note = [&](const std::string& path, const DiskImage& image) {
    moments.push_back({fmt::format("at sync {} ({})", moments.size(), path), image, promises()});
  };
  FileLayer layer(root, {.dropped_syncs = dropped_syncs, .before_sync = note});
  RETURN_IF_ERROR(work());
  moments.push_back({"at the end", layer.Image(), promises()});
  return moments;
}

Result<void> CutPower(const Moment& moment, bool torn, bool again_in_recovery = false) {
  const TempDir root;
  moment.image.Restore(root.path(), torn ? std::random_device()() + std::uint64_t{1} : 0);
  const auto audit = [&] { return moment.audit(root.path()); };
  const auto audit_and_cut = [&]() -> Result<void> {
    ASSIGN_OR_RETURN(const auto moments,
                     Record(root.path(), {}, [&] { return moment.audit; }, audit));
    for (const Moment& later : moments) RETURN_IF_ERROR(CutPower(later, /*torn=*/true));
    return {};
  };
  return Explained(again_in_recovery ? audit_and_cut() : audit(),
                   fmt::format("a {} power cut {}", torn ? "torn" : "clean", moment.name));
}

class SoundStage final : public Stage {
 public:
  Result<void> Try(const std::function<Result<void>()>& step) override { return step(); }
  Result<void> Await(const std::function<bool()>& done) override {
    if (Eventually(done)) return {};
    return Fail(Code::kTimeout, "the work in the background never ended");
  }
};

class FaultyStage final : public Stage {
 public:
  FaultyStage(const std::string& root, const Fault& fault, Story& story)
      : root_(root), error_(fault.error), story_(story), layer_(root, {.fault = fault}) {}

  Result<void> Try(const std::function<Result<void>()>& step) override {
    Result<void> outcome = step();
    if (!outcome) {
      Meet(outcome.error());
      outcome = step();
    }
    // Before a later sync can make up for one that was wrongly taken for done.
    if (outcome && moments_.empty() && !struck().empty()) Remember("after the next step");
    return outcome;
  }

  Result<void> Await(const std::function<bool()>& done) override {
    return SoundStage().Await([&] { return !struck().empty() || done(); });
  }

  Result<void> Run() {
    if (Result<void> played = story_.Play(root_, *this); !played) {
      Meet(played.error());
      if (struck().empty()) return played.error();
      Remember("after the failure");
      RETURN_IF_ERROR(Explained(story_.Play(root_, *this), "restarting on the mended disk"));
    }
    Remember("at the end");
    RETURN_IF_ERROR(CheckErrorIsClear());
    for (const Moment& moment : moments_) {
      RETURN_IF_ERROR(CutPower(moment, /*torn=*/false));
      if (IsThorough()) RETURN_IF_ERROR(CutPower(moment, /*torn=*/true));
    }
    return {};
  }

  std::string struck() const { return layer_.struck(); }

 private:
  void Meet(const Error& error) {
    if (!first_error_) first_error_ = error;
    layer_.Mend();
  }

  void Remember(std::string name) {
    moments_.push_back({std::move(name), layer_.Image(), story_.Promises()});
  }

  Result<void> CheckErrorIsClear() const {
    if (!first_error_ || (error_ == ENOSPC && first_error_->code() == Code::kNoSpace) ||
        first_error_->message().find(std::generic_category().message(error_)) !=
            std::string::npos) {
      return {};
    }
    return Fail(Code::kIo, "this error does not name the cause: {}", first_error_->message());
  }

  const std::string root_;
  const int error_;
  Story& story_;
  FileLayer layer_;
  std::optional<Error> first_error_;
  std::vector<Moment> moments_;
};

/// Says whether the story lasted until the fault.
Result<bool> PlayWithFault(const NewStory& make, const Fault& fault) {
  const TempDir root;
  const std::unique_ptr<Story> story = make();
  SoundStage sound;
  RETURN_IF_ERROR(story->Prepare(root.path(), sound));
  FaultyStage stage(root.path(), fault, *story);
  const Result<void> outcome = stage.Run();
  RETURN_IF_ERROR(Explained(
      outcome, fmt::format("a {} fault in call {} ({})", fault.lasts ? "lasting" : "passing",
                           fault.after, stage.struck())));
  if (fault.after == 0 && stage.struck().empty()) return Fail(Code::kIo, "no sync was seen");
  return !stage.struck().empty();
}

}  // namespace

bool IsThorough() { return EnvironmentVariable("WEFT_POWER_THOROUGH").has_value(); }

Result<void> CutPowerAtEverySync(const NewStory& make, const std::string& dropped_syncs) {
  const TempDir root;
  const std::unique_ptr<Story> story = make();
  SoundStage stage;
  RETURN_IF_ERROR(story->Prepare(root.path(), stage));
  ASSIGN_OR_RETURN(const auto moments,
                   Record(
                       root.path(), dropped_syncs, [&] { return story->Promises(); },
                       [&] { return story->Play(root.path(), stage); }));
  testing::Test::RecordProperty("syncs", static_cast<int>(moments.size()) - 1);
  const int tears = IsThorough() ? 20 : 1;
  return Sweep([&](std::size_t index) -> Result<bool> {
    if (index >= moments.size()) return false;
    // The last first, where a broken promise shows soonest.
    const Moment& moment = moments[moments.size() - 1 - index];
    RETURN_IF_ERROR(CutPower(moment, /*torn=*/false));
    for (int i = 0; i < tears; ++i) {
      const bool again = i == 0 && (IsThorough() || index == moments.size() / 2);
      RETURN_IF_ERROR(CutPower(moment, /*torn=*/true, again));
    }
    return true;
  });
}

Result<void> FailEverySync(const NewStory& make, int error) {
  for (const bool lasts : {false, true}) {
    // The likelier forms: a disk stays full, and fails one call.
    if (!IsThorough() && lasts != (error == ENOSPC)) continue;
    RETURN_IF_ERROR(Sweep([&](std::size_t after) {
      return PlayWithFault(
          make, {.error = error, .lasts = lasts, .at_any_call = IsThorough(), .after = after});
    }));
  }
  return {};
}

}  // namespace weft::test::power
