#include "cluster/chaos/history.h"

#include <absl/strings/str_join.h>

#include <array>
#include <vector>

namespace weft::test::chaos {
namespace {

constexpr std::size_t kEventsShown = 60;
constexpr std::array kVerbNames = {"mkdir", "create", "rename", "delete", "stat", "list"};

/// Makes the call on the model, and returns the answer.
std::string Apply(const Call& call, Entries& entries) {
  const auto entry = entries.find(call.name);
  const bool exists = entry != entries.end();
  switch (call.verb) {
    case Verb::kMkdir:
      return entries.emplace(call.name, call.argument).first->second.starts_with('d') ? kDone
                                                                                      : kTaken;
    case Verb::kCreate:
      return entries.emplace(call.name, call.argument).second ? kDone : kTaken;
    case Verb::kRename:
      if (!exists) return kAbsent;
      if (!entries.emplace(call.argument, entry->second).second) return kTaken;
      entries.erase(entry);
      return kDone;
    case Verb::kDelete:
      return entries.erase(call.name) > 0 ? kDone : kAbsent;
    case Verb::kStat:
      return exists ? entry->second : kAbsent;
    case Verb::kList:
      break;
  }
  return Describe(entries);
}

}  // namespace

std::string Describe(const Entries& entries) {
  return "[" + absl::StrJoin(entries, " ", absl::PairFormatter("=")) + "]";
}

void History::Start(int client, Call call) {
  const std::lock_guard lock(mutex_);
  unanswered_[client] = std::make_shared<Record>(Record{client, std::move(call)});
  unchecked_.push_back({true, unanswered_[client]});
}

Result<void> History::End(int client, std::string answer) {
  const std::lock_guard lock(mutex_);
  unanswered_.at(client)->answer = std::move(answer);
  unchecked_.push_back({false, unanswered_.extract(client).mapped()});
  for (; !unchecked_.empty() && unchecked_.front().record->answer; unchecked_.pop_front()) {
    if (verdict_) Check(unchecked_.front());
  }
  return verdict_;
}

void History::Withdraw(int client) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Record> record = unanswered_.extract(client).mapped();
  std::erase_if(unchecked_, [&](const Event& event) { return event.record == record; });
}

void History::Check(const Event& event) {
  const auto& [client, call, answer] = *event.record;
  recent_.push_back(fmt::format(
      "client {} {} {} {} {}: {}", client, event.is_start ? "starts" : "ends  ",
      kVerbNames.at(static_cast<int>(call.verb)), call.name, call.argument, answer.value_or("")));
  if (recent_.size() > kEventsShown) recent_.pop_front();
  if (event.is_start) {
    open_[client] = event.record;
    return;
  }
  std::set<World> after = WorldsAfter(client);
  if (after.empty()) {
    verdict_ =
        Fail(Code::kIo, "no order of the calls explains the last answer:\n{}\nbefore it, say {}",
             fmt::join(recent_, "\n"), Describe(worlds_.begin()->first));
  }
  worlds_ = std::move(after);
  open_.erase(client);
}

std::set<History::World> History::WorldsAfter(int client) const {
  std::set<World> after;
  std::set<World> seen = worlds_;
  std::vector<World> unexplored(worlds_.begin(), worlds_.end());
  const auto reach = [&](const World& world) {
    if (seen.insert(world).second) unexplored.push_back(world);
  };
  while (!unexplored.empty()) {
    World world = std::move(unexplored.back());
    unexplored.pop_back();
    if (world.second.erase(client) > 0) {
      after.insert(std::move(world));
      continue;
    }
    for (const auto& [caller, record] : open_) {
      if (world.second.contains(caller)) continue;
      World next = world;
      const bool fits = Apply(record->call, next.first) == record->answer;
      next.second.insert(caller);
      if (fits) reach(next);
    }
  }
  return after;
}

}  // namespace weft::test::chaos
