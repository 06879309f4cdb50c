#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kAppendToFile;
extern const Subcommand kCat;
extern const Subcommand kChecksum;
extern const Subcommand kConcat;
extern const Subcommand kDu;
extern const Subcommand kGet;
extern const Subcommand kLs;
extern const Subcommand kMkdir;
extern const Subcommand kMv;
extern const Subcommand kPut;
extern const Subcommand kRm;
extern const Subcommand kSetrep;
extern const Subcommand kStat;
extern const Subcommand kTail;
extern const Subcommand kTruncate;

}  // namespace weft::cli
