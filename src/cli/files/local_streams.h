#pragma once

#include <memory>
#include <string_view>

#include "cli/files/store.h"

namespace weft::cli {

Result<std::unique_ptr<Source>> OpenLocalFile(const Entry& file);
Result<std::unique_ptr<Sink>> CreateLocalFile(const Entry& file, const SinkOptions& options);

std::unique_ptr<Source> StandardInput();
/// Unbuffered.
std::unique_ptr<Sink> StandardOutput();

/// "`shown': <what the errno means>".
Error LocalError(int number, std::string_view shown);

}  // namespace weft::cli
