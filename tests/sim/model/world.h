#pragma once

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "common/clock.h"
#include "sim/model/simulation.h"

namespace weft::sim {

using std::chrono_literals::operator""us;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

using Task = std::function<void()>;

class Process;

/// One run's true time, chance and verdict. A step is one scheduled task.
class World {
 public:
  World(std::uint64_t seed, const Settings& settings, Tally& tally)
      : seed_(seed), settings_(settings), tally_(tally), random_(seed) {}

  std::uint64_t Draw() { return random_(); }
  std::size_t Below(std::size_t limit) { return Draw() % limit; }
  /// Never, for 0.
  bool OneIn(std::size_t odds) { return odds != 0 && Below(odds) == 0; }
  Duration Between(Duration low, Duration high);
  /// Up to `high`, with short spans as likely as long ones.
  Duration Spread(Duration high);
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Duration now() const { return now_; }
  /// A task with an owner waits while that is paused, and is dropped if it crashes first.
  void After(Duration delay, Task task, Process* owner = nullptr);
  void AfterEachStep(Task check) { check_ = std::move(check); }
  /// False if `limit` passes or a promise breaks before `done` is true.
  bool RunUntil(Duration limit, const std::function<bool()>& done);
  void RunFor(Duration span);
  /// Lets `span` pass from inside a step. False, at once, if another step is doing so.
  bool Interleave(Duration span);

  bool Planted(Plant plant) const { return settings_.plant == plant; }
  void Count(Feat feat) { ++tally_[static_cast<std::size_t>(feat)]; }

  /// Ends the run.
  template <typename... Args>
  void Report(Breach breach, fmt::format_string<Args...> format, Args&&... args) {
    if (!violation_) Record(breach, fmt::format(format, std::forward<Args>(args)...));
  }
  const std::optional<Violation>& violation() const { return violation_; }

  bool tracing() const { return settings_.trace; }
  template <typename... Args>
  void Trace(fmt::format_string<Args...> format, Args&&... args) const {
    if (tracing()) Print(fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  struct Timer {
    Duration due;
    std::uint64_t serial;
    Process* owner;
    int life;
    Task task;

    std::pair<Duration, std::uint64_t> order() const { return {due, serial}; }
  };

  void Step();
  void Record(Breach breach, const std::string& what);
  void Print(const std::string& line) const;

  const std::uint64_t seed_;
  const Settings settings_;
  Tally& tally_;
  std::mt19937_64 random_;
  Duration now_{};
  std::vector<Timer> timers_;  // A heap.
  std::uint64_t scheduled_ = 0;
  Task check_;
  bool interleaving_ = false;
  std::optional<Violation> violation_;
};

/// A daemon on a host of its own, and that host's clock.
class Process : public Clock {
 public:
  static constexpr int kTrueRate = 1000;

  Process(World& world, std::string name) : world_(world), name_(std::move(name)) {}

  Instant Now() const final;
  std::int64_t UnixMillis() const final { return Now().time_since_epoch() / 1ms; }
  /// In thousandths of true time.
  void SetRate(int rate);

  const std::string& name() const { return name_; }
  bool up() const { return up_; }
  bool running() const { return up_ && !paused_; }
  /// Changes with each start and each crash.
  int life() const { return life_; }

  /// Each of these four does nothing if it is so already.
  void Start();
  void Crash();
  void Pause();
  void Resume();

  /// Runs the task now, or once the pause is over.
  void Run(Task task);

 protected:
  World& world() const { return world_; }
  void After(Duration delay, Task task) { world_.After(delay, std::move(task), this); }
  /// The true time until this clock shows `instant`.
  Duration Until(Instant instant) const;

 private:
  virtual void OnStart() = 0;
  virtual void OnCrash() = 0;

  World& world_;
  const std::string name_;
  bool up_ = false;
  bool paused_ = false;
  int life_ = 0;
  std::vector<Task> held_;
  int rate_ = kTrueRate;
  Duration set_at_{};
  Instant set_to_;
};

}  // namespace weft::sim
