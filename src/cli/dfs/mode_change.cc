#include "cli/dfs/mode_change.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>
#include <vector>

#include "common/text.h"

namespace weft::cli {
namespace {

std::string_view TakeRunOf(std::string_view letters, std::string_view& text) {
  const std::string_view run = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(run.size());
  return run;
}

bool HasLetter(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

}  // namespace

std::optional<ModeChange> ModeChange::Parse(std::string_view text) {
  const std::vector<std::string> clauses =
      absl::StrSplit(std::string(text), ',', absl::SkipWhitespace());
  ModeChange change;
  for (std::string clause : clauses) {
    absl::StripAsciiWhitespace(&clause);
    const bool octal = clauses.size() == 1 && change.ReadOctal(clause);
    if (!octal && !change.ReadClause(clause)) return std::nullopt;
  }
  if (clauses.empty()) return std::nullopt;
  return change;
}

bool ModeChange::ReadOctal(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::optional<unsigned> mode = ParseInteger<unsigned>(text, 8);
  if (!mode || *mode > 01777 || text.size() < 3 || text.size() > 4) return false;
  for (Field& field : fields_) {
    field = {.operation = '=', .bits = *mode & 7U};
    *mode >>= 3U;
  }
  return true;
}

bool ModeChange::ReadClause(std::string_view clause) {
  const std::string_view who = TakeRunOf("ugoa", clause);
  const std::string_view operations = TakeRunOf("+-=", clause);
  const std::string_view rights = TakeRunOf("rwxXt", clause);
  if (operations.empty() || rights.empty() || !clause.empty()) return false;
  const auto bit = [&](std::string_view letters, unsigned value) {
    return HasLetter(rights, letters) ? value : 0U;
  };
  const Field field{.operation = operations.back(),
                    .bits = bit("r", 4) | bit("w", 2) | bit("xX", 1),
                    .only_if_executable = HasLetter(rights, "X")};
  const bool all = !HasLetter(who, "ugo");
  if (all || HasLetter(who, "u")) fields_[2] = field;
  if (all || HasLetter(who, "g")) fields_[1] = field;
  if (all || HasLetter(who, "o")) {
    fields_[0] = field;
    fields_[3] = {.operation = field.operation, .bits = bit("t", 1)};
  }
  return true;
}

std::uint16_t ModeChange::Apply(std::uint16_t mode, bool is_directory) const {
  const bool executable = is_directory || (mode & 0111U) != 0;
  unsigned changed = 0;
  for (unsigned i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const unsigned before = (mode >> (3 * i)) & 7U;
    unsigned bits = field.only_if_executable && !executable ? field.bits & ~1U : field.bits;
    if (field.operation == '+') bits |= before;
    if (field.operation == '-') bits = before & ~bits;
    changed |= bits << (3 * i);
  }
  return static_cast<std::uint16_t>(changed);
}

}  // namespace weft::cli
