#pragma once

#include <algorithm>
#include <random>
#include <vector>

namespace weft::namenode {

/// Spreads load over equally good choices.
template <typename T>
void ShuffleChoices(std::vector<T>& choices) {
  thread_local std::mt19937 random{std::random_device()()};
  std::ranges::shuffle(choices, random);
}

}  // namespace weft::namenode
