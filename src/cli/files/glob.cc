#include "cli/files/glob.h"

#include <absl/strings/ascii.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "cli/shell/utf8_locale.h"

namespace weft::cli {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// Just past the character, escape or bracket expression at `at`; kNowhere if that is cut short.
std::size_t SkipToken(std::string_view pattern, std::size_t at) {
  if (pattern[at] == '\\') return at + 1 < pattern.size() ? at + 2 : kNowhere;
  if (pattern[at] != '[') return at + 1;
  for (++at; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (pattern[at] == ']') return at + 1;
  }
  return kNowhere;
}

// Whether the pattern has wildcards; fails if it is malformed.
Result<bool> HasWildcards(std::string_view pattern) {
  bool found = false;
  int open_groups = 0;
  for (std::size_t at = 0; at < pattern.size();) {
    const char c = pattern[at];
    at = SkipToken(pattern, at);
    if (at == kNowhere) {
      return Error(Code::kInvalidPath, c == '[' ? "a [ is not closed" : "it ends with a \\");
    }
    found = found || std::string_view("*?[{").find(c) != kNowhere;
    if (c == '{') ++open_groups;
    if (c == '}' && open_groups > 0) --open_groups;
  }
  if (open_groups > 0) return Error(Code::kInvalidPath, "a { is not closed");
  return found;
}

std::string Unescape(std::string_view pattern) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
    text += pattern[at];
  }
  return text;
}

enum class Groups : std::uint8_t { kAll, kWithSlash };

// Where the first outermost group of that kind has its braces and its own commas; none if absent.
std::vector<std::size_t> FindGroup(std::string_view pattern, Groups kind) {
  std::vector<std::size_t> marks;
  int depth = 0;
  for (std::size_t at = 0; at < pattern.size(); at = SkipToken(pattern, at)) {
    const char c = pattern[at];
    if (c == '{') ++depth;
    if (depth == 1 && (c == '{' || c == ',' || c == '}')) marks.push_back(at);
    if (c != '}' || depth == 0) continue;
    if (--depth > 0) continue;
    if (kind == Groups::kAll || pattern.find('/', marks.front()) < at) return marks;
    marks.clear();
  }
  return {};
}

Result<std::vector<std::string>> ExpandGroups(std::string_view pattern, Groups kind) {
  std::vector<std::string> expanded;
  std::vector<std::string> pending = {std::string(pattern)};
  while (!pending.empty()) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<std::size_t> marks = FindGroup(next, kind);
    if (marks.empty()) expanded.push_back(next);
    for (std::size_t i = 1; i < marks.size(); ++i) {
      pending.push_back(next.substr(0, marks.front()) +
                        next.substr(marks[i - 1] + 1, marks[i] - marks[i - 1] - 1) +
                        next.substr(marks.back() + 1));
    }
    if (expanded.size() + pending.size() > kMaxGlobAlternatives) {
      return Fail(Code::kInvalidPath, "`{}': More than {} alternatives", pattern,
                  kMaxGlobAlternatives);
    }
  }
  return expanded;
}

// A path that leads through a file matches nothing, like a missing one.
Result<Entry> LookupCandidate(const Store& store, const std::string& path) {
  Result<Entry> entry = store.Lookup(path, path);
  if (!entry && entry.error().code() == Code::kNotDirectory) return Entry{};
  return entry;
}

// An entry whose `exists` is false has not been looked up yet.
Result<std::vector<Entry>> KeepExisting(const Store& store, std::vector<Entry> candidates) {
  for (Entry& candidate : candidates) {
    if (candidate.exists) continue;
    ASSIGN_OR_RETURN(candidate, LookupCandidate(store, candidate.path));
  }
  std::erase_if(candidates, [](const Entry& entry) { return !entry.exists; });
  return candidates;
}

Result<std::vector<Entry>> MatchChildren(const Store& store, const std::vector<Entry>& parents,
                                         std::string_view component) {
  ASSIGN_OR_RETURN(const NamePattern pattern, NamePattern::Parse(component));
  std::vector<Entry> matches;
  for (const Entry& parent : parents) {
    if (!parent.is_directory()) continue;
    Result<std::vector<Entry>> children = store.Children(parent);
    // It has been removed since it was found, which says nothing of the other matches.
    if (!children && children.error().code() == Code::kNotFound) continue;
    RETURN_IF_ERROR(children);
    for (Entry& child : *children) {
      if (child.exists && pattern.Matches(BaseName(child.path)))
        matches.push_back(std::move(child));
    }
  }
  return matches;
}

// No group in `pattern` spans a slash.
Result<std::vector<Entry>> MatchComponents(const Store& store, const std::string& base,
                                           const std::filesystem::path& pattern) {
  std::vector<Entry> candidates = {{.path = pattern.is_absolute() ? "/" : base}};
  for (const auto& part : pattern.lexically_normal().relative_path()) {
    const std::string& component = part.native();
    if (component.empty() || component == ".") continue;
    if (const Result<bool> wild = HasWildcards(component); wild && *wild) {
      ASSIGN_OR_RETURN(const auto parents, KeepExisting(store, std::move(candidates)));
      ASSIGN_OR_RETURN(candidates, MatchChildren(store, parents, component));
      continue;
    }
    for (Entry& entry : candidates) {
      entry = {.path = component == ".." ? ParentPath(entry.path)
                                         : JoinPath(entry.path, Unescape(component))};
    }
  }
  return KeepExisting(store, std::move(candidates));
}

Result<std::vector<Entry>> MatchPattern(const Store& store, const std::string& base,
                                        std::string_view pattern) {
  // Other groups are matched against names, so that `dir/{,a}` cannot mean `dir` itself.
  ASSIGN_OR_RETURN(const auto flat_patterns, ExpandGroups(pattern, Groups::kWithSlash));
  std::vector<Entry> matches;
  for (const std::string& flat : flat_patterns) {
    ASSIGN_OR_RETURN(std::vector<Entry> found, MatchComponents(store, base, flat));
    std::ranges::move(found, std::back_inserter(matches));
  }
  std::ranges::sort(matches, {}, &Entry::path);
  const auto repeats = std::ranges::unique(matches, {}, &Entry::path);
  matches.erase(repeats.begin(), repeats.end());
  return matches;
}

bool IsAllAscii(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isascii); }

Error IllegalPattern(std::string_view pattern, const Error& cause) {
  return cause.While(fmt::format("Illegal file pattern `{}'", pattern));
}

}  // namespace

Result<NamePattern> NamePattern::Parse(std::string_view pattern, bool any_case) {
  if (const Result<bool> wild = HasWildcards(pattern); !wild) {
    return IllegalPattern(pattern, wild.error());
  }
  NamePattern parsed;
  ASSIGN_OR_RETURN(parsed.alternatives_, ExpandGroups(pattern, Groups::kAll));
  parsed.any_case_ = any_case;
  parsed.is_ascii_ = IsAllAscii(pattern);
  return parsed;
}

bool NamePattern::Matches(const std::string& name) const {
  // In that locale, fnmatch first converts both texts to wide characters.
  std::optional<Utf8Locale> utf8;
  if (!is_ascii_ || !IsAllAscii(name)) utf8.emplace();
  return std::ranges::any_of(alternatives_, [&](const std::string& alternative) {
    return ::fnmatch(alternative.c_str(), name.c_str(), any_case_ ? FNM_CASEFOLD : 0) == 0;
  });
}

Result<std::vector<Entry>> Glob(const Store& store, const std::string& base,
                                std::string_view pattern) {
  const Result<bool> wild = HasWildcards(pattern);
  if (!wild) return IllegalPattern(pattern, wild.error());
  const bool absolute = pattern.starts_with('/');
  std::vector<Entry> matches(1);
  if (*wild) {
    ASSIGN_OR_RETURN(matches, MatchPattern(store, base, pattern));
  } else {
    const std::string text = Unescape(pattern);
    ASSIGN_OR_RETURN(matches.front(), store.Lookup(text, absolute ? text : JoinPath(base, text)));
  }
  for (Entry& match : matches) {
    if (!match.exists) continue;
    match.shown =
        absolute ? match.path : std::filesystem::path(match.path).lexically_relative(base).string();
  }
  return matches;
}

}  // namespace weft::cli
