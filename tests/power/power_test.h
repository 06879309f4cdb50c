#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "support/power/story.h"

namespace weft::test::power {

struct Telling {
  friend void PrintTo(const Telling& telling, std::ostream* out) { *out << telling.name; }

  std::string name;
  NewStory make;
  /// Regular expressions for paths. Dropping the syncs of any one must break a promise.
  std::vector<std::string> vital_syncs;
};

template <typename AStory>
Telling Tell(std::string name, std::vector<std::string> vital_syncs) {
  return {std::move(name), [] { return std::make_unique<AStory>(); }, std::move(vital_syncs)};
}

/// What every story must come through.
class Power : public testing::TestWithParam<Telling> {};

}  // namespace weft::test::power
