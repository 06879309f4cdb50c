#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kAppendToFile;
extern const Subcommand kCat;
extern const Subcommand kChecksum;
extern const Subcommand kChgrp;
extern const Subcommand kChmod;
extern const Subcommand kChown;
extern const Subcommand kConcat;
extern const Subcommand kCount;
extern const Subcommand kCp;
extern const Subcommand kCreateSnapshot;
extern const Subcommand kDeleteSnapshot;
extern const Subcommand kDf;
extern const Subcommand kDu;
extern const Subcommand kDus;
extern const Subcommand kExpunge;
extern const Subcommand kFind;
extern const Subcommand kGet;
extern const Subcommand kGetfacl;
extern const Subcommand kGetfattr;
extern const Subcommand kGetmerge;
extern const Subcommand kHead;
extern const Subcommand kLs;
extern const Subcommand kLsr;
extern const Subcommand kMkdir;
extern const Subcommand kMoveFromLocal;
extern const Subcommand kMoveToLocal;
extern const Subcommand kMv;
extern const Subcommand kPut;
extern const Subcommand kRenameSnapshot;
extern const Subcommand kRm;
extern const Subcommand kRmdir;
extern const Subcommand kRmr;
extern const Subcommand kSetfacl;
extern const Subcommand kSetfattr;
extern const Subcommand kSetrep;
extern const Subcommand kStat;
extern const Subcommand kTail;
extern const Subcommand kTest;
extern const Subcommand kText;
extern const Subcommand kTouch;
extern const Subcommand kTouchz;
extern const Subcommand kTruncate;

}  // namespace weft::cli
