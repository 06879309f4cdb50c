#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kGetServiceState;
extern const Subcommand kGetAllServiceState;
extern const Subcommand kCheckHealth;
extern const Subcommand kFailover;
extern const Subcommand kTransitionToActive;
extern const Subcommand kTransitionToStandby;
extern const Subcommand kTransitionToObserver;
extern const Subcommand kGetDigest;
extern const Subcommand kGetJournalNodes;
extern const Subcommand kAddJournalNode;
extern const Subcommand kRemoveJournalNode;

}  // namespace weft::cli
