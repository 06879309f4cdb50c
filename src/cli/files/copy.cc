#include "cli/files/copy.h"

#include <algorithm>
#include <thread>
#include <unordered_set>
#include <vector>

#include "cli/files/crc_file.h"
#include "cli/files/destination.h"
#include "cli/files/extras.h"
#include "cli/files/interruption.h"
#include "cli/files/local_store.h"
#include "cli/files/ordered_work.h"

namespace weft::cli {
namespace {

using Lane = OrderedWork::Lane;

constexpr std::size_t kSmallFilesAtOnce = 32;
constexpr std::size_t kLargeFilesAtOnce = 4;
constexpr std::uint64_t kLargeFileBytes = 2 * kMiB;
constexpr std::size_t kMaxUnsettled = 10'000;

Result<void> WriteFile(Source& source, const Store& to, const Entry& target,
                       const CopyOptions& options, Progress& progress) {
  if (target.exists && (target.is_directory() || !options.sink.overwrite)) {
    return PathError(Code::kAlreadyExists, target);
  }
  ASSIGN_OR_RETURN(auto sink, to.Create(target, options.sink));
  if (options.crc_files) {
    ASSIGN_OR_RETURN(sink, WithCrcFile(std::move(sink), to, target, options.sink));
  }
  RETURN_IF_ERROR(Pump(source, *sink, &progress));
  return sink->Commit();
}

void AddUpTree(const Store& store, const Entry& entry, const std::stop_token& stop, Amount& total) {
  if (!entry.exists || stop.stop_requested()) return;
  if (!entry.is_directory()) {
    ++total.files;
    total.bytes += entry.status.length;
  } else if (const auto children = store.Children(entry)) {
    for (const Entry& child : *children) AddUpTree(store, child, stop, total);
  }
}

/// Copying `NAME` removes `.NAME.crc` and `NAME._COPYING_` as leftovers, so those come later.
std::size_t CopyingRank(const Entry& source) {
  if (source.path.ends_with(kCopyingSuffix)) return BaseName(source.path).size();
  return source.path.ends_with(kCrcFileSuffix) ? 1 : 0;
}

template <typename Range, typename EntryOf = std::identity>
auto InCopyingOrder(Range& sources, EntryOf entry_of = {}) {
  std::vector<decltype(sources.data())> ordered;
  ordered.reserve(sources.size());
  for (auto& source : sources) ordered.push_back(&source);
  std::ranges::stable_sort(
      ordered, {}, [&](const auto* source) { return CopyingRank(std::invoke(entry_of, *source)); });
  return ordered;
}

/// Names come from a server, and must not lead out of the target.
Result<void> CheckSourceName(const Entry& source, const Store& to) {
  const std::string name = BaseName(source.path);
  const bool cut_short = to.cluster() == nullptr && name.find('\0') != std::string::npos;
  if (name != "." && name != ".." && !cut_short) return {};
  return Fail(Code::kInvalidPath, "`{}': A copy cannot have this name", source.shown);
}

/// Walks the sources and makes directories on the calling thread, and leaves files to others.
class Copier {
 public:
  Copier(Shell& shell, const Store& to, const CopyOptions& options)
      : shell_(shell),
        to_(to),
        options_(options),
        work_(options.threads > 0 ? options.threads : kSmallFilesAtOnce, kLargeFilesAtOnce,
              options.max_queued) {}

  void Run(std::span<const Item> sources, const Entry& destination) {
    std::jthread surveyor;
    if (progress_.on_terminal()) {
      surveyor = std::jthread([this, sources](const std::stop_token& stop) {
        Amount total;
        for (const Item& source : sources) AddUpTree(*source.store, source.entry, stop, total);
        if (!sources.empty() && !sources.front().entry.is_special) progress_.Expect(total);
      });
    }
    std::unordered_set<std::string> names;
    for (const Item* source : InCopyingOrder(sources, &Item::entry)) {
      Step step{.from = source->store.get(), .source = source->entry, .removes = options_.move};
      const std::string name = destination.is_directory() ? BaseName(source->entry.path) : "";
      step.target = Below(destination, name);
      // The later of two copies to one name must meet the earlier's result. The root's contents
      // land in the destination itself, and may have any name.
      if (!names.insert(name).second || names.contains("")) {
        work_.Finish();
        // Otherwise a move would lose the earlier source altogether.
        if (options_.move && sources.size() > 1) options_.sink.overwrite = false;
      }
      Take(std::move(step));
    }
    Settle();
    shell_.Report(CheckNotInterrupted());
  }

 private:
  struct Step {
    const Store* from = nullptr;
    Entry source;
    Entry target{};          // Not looked up.
    bool is_vacant = false;  // The target is in a directory that this copy made.
    bool removes = false;
  };

  static Entry Below(const Entry& directory, std::string_view name) {
    return {.shown = JoinPath(directory.shown, name), .path = JoinPath(directory.path, name)};
  }

  Result<Entry> LookupTarget(const Step& step) const {
    if (step.is_vacant) return step.target;
    return to_.Lookup(step.target.shown, step.target.path);
  }

  void Take(Step step) {
    if (!CheckNotInterrupted()) return;
    if (unsettled_.size() >= kMaxUnsettled) Settle();
    Result<void> outcome = step.source.exists ? CheckSourceName(step.source, to_)
                                              : PathError(Code::kNotFound, step.source);
    if (outcome) outcome = CheckBothRawOrNeither(step.source, step.target);
    if (outcome && !step.source.is_directory()) return StartFile(std::move(step));
    if (outcome) outcome = WalkDirectory(step);
    Start(Lane::kHere, std::move(step), [outcome](const Step&) { return outcome; });
  }

  void StartFile(Step step) {
    const bool large = options_.threads == 0 && step.source.status.length >= kLargeFileBytes;
    Lane lane = large ? Lane::kHeavy : Lane::kLight;
    // Only this thread's read of a silent pipe is ended by a signal. And a name with that suffix
    // may be the one under which another file is being written.
    if (step.source.is_special || step.target.path.ends_with(kCopyingSuffix)) {
      work_.Finish();
      lane = Lane::kHere;
    }
    const bool is_crc_file = step.target.path.ends_with(kCrcFileSuffix);
    if (!std::exchange(last_was_crc_file_, is_crc_file) && is_crc_file) work_.Finish();
    Start(lane, std::move(step), [this](const Step& file) {
      Result<void> outcome = CopyFile(file);
      progress_.AddFiles(1);
      return outcome;
    });
  }

  void Start(Lane lane, Step step, std::function<Result<void>(const Step&)> job) {
    const auto shared = std::make_shared<const Step>(std::move(step));
    work_.Start(
        lane, [shared, job = std::move(job)] { return job(*shared); },
        [this, shared](const Result<void>& outcome) {
          Report(outcome);
          const bool has_more = shared->removes || shared->source.is_directory();
          if (outcome && has_more) unsettled_.push_back(shared);
        });
  }

  Result<void> CopyFile(const Step& step) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    ASSIGN_OR_RETURN(const Entry target, LookupTarget(step));
    CopyOptions options = options_;
    // It would be emptied before it is read.
    if (options.sink.direct && options.sink.overwrite && AreIdentical(step.source, target) &&
        !client::IsInSnapshot(step.source.path)) {
      return IdenticalError(to_, step.source, target);
    }
    if (options.preserve.mode) options.sink.mode = ModeDuringCopy(step.source, options.preserve);
    ASSIGN_OR_RETURN(const auto stream, step.from->Open(step.source));
    RETURN_IF_ERROR(WriteFile(*stream, to_, target, options, progress_));
    return CopyAttributes(*step.from, step.source, to_, target, options.preserve);
  }

  Result<void> WalkDirectory(const Step& step) {
    const Entry& source = step.source;
    if (std::ranges::count(open_directories_, source.status.inode_id) > 0) {
      return Fail(Code::kInvalidPath, "`{}': Links to a directory that contains it", source.shown);
    }
    ASSIGN_OR_RETURN(const Entry target, LookupTarget(step));
    if (open_directories_.empty()) {
      RETURN_IF_ERROR(CheckNotIntoItself(*step.from, source, to_, target));
    }
    if (target.exists && !target.is_directory()) return PathError(Code::kNotDirectory, target);
    // As in Hadoop, a move never merges directories.
    if (target.exists && options_.move) return PathError(Code::kAlreadyExists, target);
    ASSIGN_OR_RETURN(std::vector<Entry> children, step.from->Children(source));
    const std::uint16_t mode =
        options_.preserve.mode ? ModeDuringCopy(source, options_.preserve) : 0777;
    if (!target.exists) RETURN_IF_ERROR(to_.MakeDirectory(target, mode));

    // Moving a link takes nothing from the directory that it leads to.
    const bool removes = step.removes && !IsLocalLink(source);
    open_directories_.push_back(source.status.inode_id);
    for (Entry* child : InCopyingOrder(children)) {
      Step below{.from = step.from, .source = std::move(*child), .is_vacant = !target.exists};
      below.target = Below(target, BaseName(below.source.shown));
      below.removes = removes;
      TakeChild(std::move(below));
    }
    open_directories_.pop_back();
    return {};
  }

  void TakeChild(Step step) {
    if (!step.source.is_special) return Take(std::move(step));
    // A pipe or device is read only if it is named: met in a tree, it might never end.
    Start(Lane::kHere, std::move(step), [](const Step& special) {
      return Fail(Code::kInvalidArgument, "`{}': Not a regular file", special.source.shown);
    });
  }

  /// Does what had to wait for the copies so far: a directory's attributes, and removals.
  void Settle() {
    work_.Finish();
    for (const auto& step : std::exchange(unsettled_, {})) {
      if (step->source.is_directory()) {
        Report(CopyAttributes(*step->from, step->source, to_, step->target, options_.preserve));
      }
      if (step->removes && CheckNotInterrupted()) Report(RemoveLocalIfUnchanged(step->source));
    }
  }

  /// An interruption is reported once, not for each file that it cut short.
  void Report(const Result<void>& outcome) {
    if (CheckNotInterrupted()) shell_.Report(outcome);
  }

  Shell& shell_;
  const Store& to_;
  CopyOptions options_;  // Changed only while no job runs.
  const DeferredInterruption interruption_;
  Progress progress_;
  std::vector<std::uint64_t> open_directories_;  // Inode ids, by which a loop of links shows.
  std::vector<std::shared_ptr<const Step>> unsettled_;
  bool last_was_crc_file_ = false;
  OrderedWork work_;
};

}  // namespace

Result<void> Pump(Source& source, Sink& sink, Progress* progress) {
  static thread_local AlignedBuffer buffer;
  const MutableBytes bytes = buffer.Fit(std::max(source.preferred_bytes(), sink.preferred_bytes()));
  for (std::size_t count = bytes.size(); count == bytes.size();) {
    ASSIGN_OR_RETURN(count, source.Read(bytes));
    RETURN_IF_ERROR(sink.Write(bytes.first(count)));
    // After the read: a Ctrl-C that ends a pipe's writer too must not pass for the end of the data.
    RETURN_IF_ERROR(CheckNotInterrupted());
    if (progress != nullptr) progress->AddBytes(count);
  }
  return {};
}

void CopyAll(Shell& shell, std::span<const Item> sources, const Item& destination,
             const CopyOptions& options) {
  Copier(shell, *destination.store, options).Run(sources, destination.entry);
}

Result<void> CopyStream(Source& source, const Item& target, const CopyOptions& options) {
  const DeferredInterruption interruption;
  Progress progress;
  return WriteFile(source, *target.store, target.entry, options, progress);
}

}  // namespace weft::cli
