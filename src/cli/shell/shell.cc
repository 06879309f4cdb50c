#include "cli/shell/shell.h"

#include <absl/strings/str_replace.h>

#include <cstdio>

#include "common/address.h"
#include "common/text.h"

namespace weft::cli {

void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void PrintToStderr(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void Warn(std::string_view message) { PrintToStderr(Printable(message) + '\n'); }

Result<Location> Shell::Locate(std::string_view text) {
  Uri uri = Uri::Parse(text);
  if (!uri.scheme.empty() && uri.scheme != "hdfs") {
    return Fail(Code::kUnsupported, "`{}': Only hdfs:// is supported here", text);
  }
  const std::string prefix =
      uri.scheme.empty() && uri.authority.empty() ? "" : "hdfs://" + uri.authority;
  auto known = by_authority_.find(uri.authority);
  if (known == by_authority_.end()) {
    ASSIGN_OR_RETURN(FileSystem fs,
                     FileSystem::Connect(config_, {.uri = uri.authority.empty() ? "" : prefix}));
    known = by_authority_.emplace(uri.authority, std::move(fs)).first;
  }
  if (uri.path.empty()) uri.path = known->second.home_directory();
  return Location{.fs = &known->second, .prefix = prefix, .path = uri.path};
}

Result<Admin> Shell::DefaultAdmin() {
  ASSIGN_OR_RETURN(const Location root, Locate("/"));
  return root.fs->admin();
}

void Shell::Report(const Result<void>& outcome) {
  if (outcome) return;
  // Apache HDFS starts a new line for each sentence.
  Warn(absl::StrReplaceAll(outcome.error().While(name_).message(), {{".\n", ". "}}));
  if (exit_code_ == 0) exit_code_ = failure_exit_code_;
}

}  // namespace weft::cli
