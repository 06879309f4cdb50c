#include <filesystem>

#include "journal/journal.h"
#include "journalnode/journalnode.h"
#include "namenode/checkpoint/restore.h"
#include "namenode/format.h"
#include "power/name_node.h"
#include "power/power_test.h"
#include "support/held_port.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

/// The journal names its JournalNode by address, so one story's audits take turns at one port.
struct JournalNodeSeat {
  Config SettingsIn(const std::string& root) const {
    const std::string address = port.address().ToString();
    Config config = NameNodeIn(root);
    Must(config.Set("dfs.namenode.shared.edits.dir", "qjournal://" + address + "/ns"));
    Must(config.Set("dfs.journalnode.rpc-address", address));
    Must(config.Set("dfs.journalnode.http-address", "127.0.0.1:0"));
    Must(config.Set("dfs.journalnode.edits.dir", root + "/shared"));
    Must(config.Set("weft.journal.lease", "400ms"));
    return config;
  }

  const HeldPort port;
  std::mutex turn;
};

Result<void> MoveToJournalNode(const Config& config) {
  RETURN_IF_ERROR(namenode::InitializeSharedEdits(config, /*force=*/true));
  return {};
}

struct SharedEditsLedger {
  Result<void> Check(const std::string& root) const {
    const std::scoped_lock lock(seat->turn);
    const Config config = seat->SettingsIn(root);
    ASSIGN_OR_RETURN(const auto journal_node, journalnode::Start(config));
    if (!finished) RETURN_IF_ERROR(MoveToJournalNode(config));
    ASSIGN_OR_RETURN(const bool could_fork, journal::IsFormatted(NameNodeIn(root), LocalDisk()));
    if (could_fork) return Fail(Code::kIo, "the embedded journal is still there");
    ASSIGN_OR_RETURN(const bool is_shared, journal::IsFormatted(config, LocalDisk()));
    if (!is_shared) return Fail(Code::kIo, "the JournalNode has lost the journal");
    ASSIGN_OR_RETURN(const auto node, BareNameNode::Start(config));
    ASSIGN_OR_RETURN(const BareNameNode::Names found, node->List());
    if (found == BareNameNode::Names{"only-in-the-journal"}) return {};
    return Fail(Code::kIo, "the namespace holds [{}]", fmt::join(found, " "));
  }

  std::shared_ptr<JournalNodeSeat> seat = std::make_shared<JournalNodeSeat>();
  bool finished = false;
};

/// `hdfs namenode -initializeSharedEdits`, after a `kill -9`. The JournalNode loses power too.
class InitializingSharedEdits final : public StoryWith<SharedEditsLedger> {
  Result<void> Prepare(const std::string& root, Stage& /*stage*/) override {
    const std::string store = root + "/name/namespace";
    RETURN_IF_ERROR(namenode::Format(NameNodeIn(root), {}, /*force=*/true));
    std::filesystem::copy(store, root + "/old");
    ASSIGN_OR_RETURN(auto node, BareNameNode::Start(root));
    RETURN_IF_ERROR(node->Mkdir("only-in-the-journal"));
    node.reset();
    std::filesystem::remove_all(store);
    std::filesystem::rename(root + "/old", store);
    return {};
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    const Config config = ledger().seat->SettingsIn(root);
    ASSIGN_OR_RETURN(const auto journal_node, journalnode::Start(config));
    return stage.Try([&]() -> Result<void> {
      RETURN_IF_ERROR(MoveToJournalNode(config));
      Note([](SharedEditsLedger& ledger) { ledger.finished = true; });
      return {};
    });
  }
};

INSTANTIATE_TEST_SUITE_P(SharedEdits, Power,
                         testing::Values(Tell<InitializingSharedEdits>("Initializing",
                                                                       {"/name$", "/shared$"})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test::power
