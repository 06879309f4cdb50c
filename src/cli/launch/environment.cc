#include "cli/launch/environment.h"

#include <absl/strings/ascii.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "cli/commands.h"
#include "cli/launch/installation.h"
#include "common/host.h"
#include "common/process.h"
#include "common/site_file.h"
#include "common/text_file.h"

namespace weft::cli {
namespace {

// Takes Hadoop's home, this program, a count of files, the files, and a command line. It runs the
// files and then becomes the program again, which so inherits a ulimit or umask too.
// Bash would take a byte-order mark or a CR for part of a word, so it runs a copy without them, in
// which BASH_SOURCE still leads to the file. The files get neither the command's input nor its
// output, and change neither its working directory nor its site directory.
constexpr const char* kRunEnvFiles = R"(
HADOOP_HOME=$1 weft_program=$2 weft_directory=$PWD weft_site=$HADOOP_CONF_DIR
weft_files=("${@:4:$3}") weft_words=("${@:4+$3}"); set --
weft_fail() { trap - EXIT; printf 'ERROR: %s%s\n' "$weft_file" "$1" >&2; exit 1; }
command_not_found_handle() {
  printf 'WARNING: %s: %s: command not found\n' "$weft_file" "$1" >&2; return 127; }
for weft_file in "${weft_files[@]}"; do
  weft_text=$(< "$weft_file") || exit 1
  case $weft_text in $'\xef\xbb\xbf'* | *$'\r'* | *BASH_SOURCE*)  # Spares most files sed's start.
    weft_text=$(LC_ALL=C command -p sed '1s/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g
                                         s/\bBASH_SOURCE\b/weft_file/g' <<< "$weft_text") || exit 1
  esac
  weft_fault=$("$BASH" -n 2>&1 <<< "$weft_text") || {
    weft_fault=${weft_fault%%$'\n'*}; weft_fail ", ${weft_fault#*: }"; }
  trap 'weft_fail " exits instead of ending"' EXIT
  . <(printf '%s\n' "$weft_text") >&2 < /dev/null
  set +eu; unset IFS; HADOOP_CONF_DIR=$weft_site
  [[ $PWD == "$weft_directory" ]] || cd "$weft_directory" || exit
  trap - EXIT
done
export "${!HADOOP_@}" "${!HDFS_@}" WEFT_ENV_FILES_DONE=1
exec -a "${weft_words[0]}" "$weft_program" "${weft_words[@]:1}")";

/// Those with more than comments in them, since starting bash costs as much as a short command.
Result<std::vector<std::string>> EnvFilesIn(const std::string& site) {
  std::vector<std::string> files;
  for (const char* name : {"hadoop-env.sh", "hdfs-env.sh"}) {
    std::string file = site + "/" + name;
    // A dangling link is a file that cannot be read, not one left out.
    std::error_code unknown;
    if (!std::filesystem::exists(std::filesystem::symlink_status(file, unknown))) continue;
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file));
    if (!WordLines(text).empty()) files.push_back(std::move(file));
  }
  return files;
}

Result<void> RunEnvFiles(const std::string& site, std::span<char*> argv) {
  ASSIGN_OR_RETURN(const std::vector<std::string> files, EnvFilesIn(site));
  if (files.empty()) return {};
  std::vector<std::string> words = {
      "bash", "--norc",     "-c",          kRunEnvFiles,
      "hdfs", HadoopHome(), ProgramPath(), std::to_string(files.size())};
  words.insert(words.end(), files.begin(), files.end());
  words.insert(words.end(), argv.begin(), argv.end());
  execvp("bash", ExecPointers(words).data());
  const int failure = errno;
  return SystemError(failure, "starting bash for " + files.front());
}

/// As in Hadoop, HADOOP_HDFS_LOG_DIR wins over HADOOP_LOG_DIR, and so on.
void AdoptOlderNames() {
  for (const std::string ending : {"LOG_DIR", "PID_DIR", "IDENT_STRING", "STOP_TIMEOUT"}) {
    if (const auto value = EnvironmentVariable("HADOOP_HDFS_" + ending)) {
      setenv(("HADOOP_" + ending).c_str(), value->c_str(), 1);
    }
  }
}

/// What root's run of the env files derived from `$USER` or `$HOME` is wrong for another user.
void ForgetHadoopVariables() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    if (entry.starts_with("HADOOP_CONF_DIR=") || entry.starts_with("HADOOP_HOME=")) continue;
    if (entry.starts_with("HADOOP_") || entry.starts_with("HDFS_")) {
      names.emplace_back(entry.substr(0, entry.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

/// The user for whom the Debian package makes its site's directories, if root is about to use them.
std::optional<std::string> PackagedUserOf(const std::string& command) {
  constexpr const char* kPackagedUser = "hdfs";
  if (geteuid() != 0) return std::nullopt;
  const Command* found = FindCommand(command);
  if (found == nullptr || found->kind != CommandKind::kDaemon) return std::nullopt;
  // By any name, such as a link at /etc/hadoop/conf.
  const std::string site = SiteDirectoryFromEnvironment().value_or("");
  std::error_code unknown;
  if (!std::filesystem::equivalent(site, kSystemSiteDirectory, unknown)) return std::nullopt;
  if (getpwnam(kPackagedUser) == nullptr) return std::nullopt;
  return kPackagedUser;
}

/// A daemon that ran as root even once would leave files that its usual user cannot open.
Result<void> BecomeUserOf(const std::string& command, std::span<char*> argv, bool ran_env_files) {
  const std::string variable = "HDFS_" + absl::AsciiStrToUpper(command) + "_USER";
  std::optional<std::string> name = EnvironmentVariable(variable);
  if (!name) name = PackagedUserOf(command);
  if (!name) return {};
  const passwd* found = getpwnam(name->c_str());
  if (found == nullptr) {
    return Fail(Code::kNotFound, "{} is {}, and there is no such user", variable, *name);
  }
  const uid_t user = found->pw_uid;
  const gid_t group = found->pw_gid;
  if (user == geteuid()) return {};
  if (geteuid() != 0) {
    return Fail(Code::kPermissionDenied, "{} is {}, so only that user or root may run hdfs {}",
                variable, *name, command);
  }
  setenv("HOME", found->pw_dir, 1);
  setenv("USER", name->c_str(), 1);
  setenv("LOGNAME", name->c_str(), 1);
  if (ran_env_files) ForgetHadoopVariables();
  std::vector<std::string> words(argv.begin(), argv.end());
  const std::string program = ProgramPath();
  if (initgroups(name->c_str(), group) == 0 && setgid(group) == 0 && setuid(user) == 0) {
    execv(program.c_str(), ExecPointers(words).data());
  }
  const int failure = errno;
  return SystemError(failure, fmt::format("running {} as {}", program, *name));
}

}  // namespace

Result<void> PrepareEnvironment(const Invocation& invocation, std::span<char*> argv) {
  // It has site files of its own.
  if (invocation.command == "minicluster") return {};
  std::optional<std::string> site = invocation.config_directory;
  if (!site) site = SiteDirectoryFromEnvironment();
  if (!site) site = InstalledSiteDirectory();
  const std::string mark(kEnvFilesDone.substr(0, kEnvFilesDone.find('=')));
  const bool ran_env_files = EnvironmentVariable(mark).has_value();
  unsetenv(mark.c_str());
  if (site && !ran_env_files) {
    setenv("HADOOP_CONF_DIR", site->c_str(), 1);
    RETURN_IF_ERROR(RunEnvFiles(*site, argv));
  }
  AdoptOlderNames();
  return BecomeUserOf(invocation.command, argv, ran_env_files);
}

}  // namespace weft::cli
