#pragma once

#include <memory>
#include <string>

#include "client/session.h"
#include "weft/streams.h"

namespace weft::client {

/// Creates the file at `path`, which is absolute.
Result<std::unique_ptr<OutputStream>> CreateFile(const std::shared_ptr<Session>& session,
                                                 const std::string& path,
                                                 const CreateOptions& options);

/// Opens the file at `path`, which is absolute, for writing at its end.
Result<std::unique_ptr<OutputStream>> AppendToFile(const std::shared_ptr<Session>& session,
                                                   const std::string& path,
                                                   const AppendOptions& options);

}  // namespace weft::client
