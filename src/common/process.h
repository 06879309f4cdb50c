#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/fd.h"
#include "common/result.h"

// Starting other programs, without a shell.
namespace weft {

/// A program that is started gets an end only through SpawnOptions.
struct Pipe {
  static Result<Pipe> Make();

  /// Hands over what arrives, until all who could write have closed their ends.
  Result<void> ReadToEnd(const std::function<void(std::string_view)>& take) const;

  Fd reader;
  Fd writer;
};

struct SpawnOptions {
  enum class Ties : std::uint8_t {
    kOurs,        ///< Ctrl-C reaches it, and it ignores the signals that we do.
    kOwnGroup,    ///< It can be killed with its children, and has none of our signal settings.
    kOwnSession,  ///< Nor has it our terminal.
  };

  /// Become its descriptors 1, 2 and so on, and none may be a number that an earlier one replaces.
  /// It has no input, our standard error unless that is among them, and nothing else of ours.
  std::vector<int> outputs;
  Ties ties = Ties::kOurs;
  /// Each `NAME=VALUE` goes before our environment, and in place of that name in it.
  std::vector<std::string> variables{};
};

/// Looks for the program in `$PATH`, and fails with kNotFound if there is none.
Result<pid_t> Spawn(std::vector<std::string> words, SpawnOptions options);

/// `words` as exec takes them.
std::vector<char*> ExecPointers(std::vector<std::string>& words);

}  // namespace weft
