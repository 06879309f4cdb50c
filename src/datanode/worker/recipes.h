#pragma once

#include <vector>

#include "datanode/worker/piece_maker.h"

namespace weft::datanode {

/// The cheapest way to make pieces that can be checked. If each has a recorded CRC, nothing else
/// needs checking. Fails if too few CRCs are recorded.
Result<Recipe> FirstRecipe(const Subject& subject, const Places& sources,
                           const std::vector<int>& wanted);

/// Ways that rest on all the data and on as little parity as can be, each on other parity: a writer
/// may have got some wrong, and its CRC with it.
std::vector<Recipe> CarefulRecipes(const Subject& subject, const Places& sources,
                                   const std::vector<int>& wanted);

}  // namespace weft::datanode
