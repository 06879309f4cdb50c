#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "cli/shell/shell.h"

namespace weft::cli {

namespace json = boost::json;

/// What `--json` prints: one object, on one line.
inline void PrintJson(const json::object& report) { Print(json::serialize(report) + '\n'); }

}  // namespace weft::cli
