#include "quorum/tally.h"

#include <algorithm>
#include <vector>

namespace weft::quorum {
namespace {

bool IsBetter(const Outline& log, const Outline& other) {
  return log.last() > other.last() || (log.last() == other.last() && log.base() < other.base());
}

struct Heard {
  const View* view;
  std::optional<Position> unreadable;
};

// Whether the log has an entry that can be read nowhere, so that nobody could adopt it.
bool IsDeadEnd(const Heard& one, const std::vector<Heard>& all) {
  if (!one.unreadable || !one.view->outline.Holds(*one.unreadable)) return false;
  return std::ranges::none_of(all, [&](const Heard& other) {
    const Outline& log = other.view->outline;
    return log.base().txid >= one.unreadable->txid ||
           (log.Holds(*one.unreadable) && other.unreadable != one.unreadable);
  });
}

}  // namespace

Tally Tally::Of(const Roster& roster, const std::function<const View*(std::size_t)>& view_of) {
  Tally tally;
  std::vector<Heard> answers;
  std::size_t lost = 0;
  for (const std::size_t voter : roster.voters()) {
    const View* view = view_of(voter);
    if (view != nullptr && roster.Counts(voter, *view)) {
      answers.push_back({view, view->rotten ? roster[voter].unreadable : std::nullopt});
    } else if (roster[voter].lost()) {
      ++lost;
    }
  }
  std::vector<const View*> heard;
  for (const Heard& answer : answers) {
    if (IsDeadEnd(answer, answers)) {
      ++lost;
    } else {
      heard.push_back(answer.view);
    }
  }
  if (heard.size() < roster.majority()) return tally;

  for (const View* view : heard) {
    tally.highest_promised = std::max(tally.highest_promised, view->promised);
    if (tally.best == nullptr || IsBetter(view->outline, tally.best->outline)) tally.best = view;
  }
  const std::size_t voters = roster.voters().size();
  const std::size_t silent = voters - heard.size() - lost;
  const std::size_t cut = std::ranges::count_if(
      heard, [&](const View* view) { return view->cut > tally.best->outline.last(); });
  // Half of an even number is enough, since it may have been a majority one change ago.
  tally.in_doubt = silent > 0 && 2 * (silent + cut + lost) >= voters;
  return tally;
}

}  // namespace weft::quorum
