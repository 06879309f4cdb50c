#pragma once

#include <string>

#include "quorum/protocol.h"

// Messages as a trace shows them. A position reads "epoch.txid", and an id is its last four digits.
namespace weft::sim {

std::string Describe(const quorum::Request& request);
std::string Describe(const quorum::Response& response);

}  // namespace weft::sim
