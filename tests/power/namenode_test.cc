#include <filesystem>

#include "client/checkpoint/image.h"
#include "namenode/checkpoint/find_image.h"
#include "namenode/checkpoint/peer_copy.h"
#include "namenode/checkpoint/restore.h"
#include "namenode/format.h"
#include "power/name_node.h"
#include "power/power_test.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

using Command = std::function<Result<void>(const std::string& root)>;

std::string ImagesIn(const std::string& root) { return root + "/name/images"; }

Result<void> CheckNewestImage(const std::string& root, TxId at_least) {
  ASSIGN_OR_RETURN(const auto image, namenode::FindImage(NameNodeIn(root), ImagesIn(root)));
  const proto::CheckpointManifest& manifest = image.checkpoint->manifest();
  if (manifest.origin().txid() < at_least.value()) return Fail(Code::kIo, "an image is lost");
  for (int file = 0; file < manifest.files_size(); ++file) {
    RETURN_IF_ERROR(client::ReadChunks(*image.checkpoint, file, {},
                                       [](const auto&...) { return Result<void>(); }));
  }
  return {};
}

struct NamespaceLedger {
  Result<void> Check(const std::string& root) const {
    if (unfinished) RETURN_IF_ERROR(unfinished(root));
    if (imaged) RETURN_IF_ERROR(CheckNewestImage(root, *imaged));
    RETURN_IF_ERROR(CheckFlushed(root));
    ASSIGN_OR_RETURN(const auto node, BareNameNode::Start(root));
    ASSIGN_OR_RETURN(BareNameNode::Names found, node->List());
    BareNameNode::Names expected = names;
    for (const std::string& name : in_doubt) {
      found.erase(name);
      expected.erase(name);
    }
    if (found == expected) return {};
    return Fail(Code::kIo, "found [{}], having acknowledged [{}]", fmt::join(found, " "),
                fmt::join(expected, " "));
  }

  // The journal may be purged up to there, so the rows must do without it.
  Result<void> CheckFlushed(const std::string& root) const {
    if (flushed == TxId()) return {};
    ASSIGN_OR_RETURN(const auto store,
                     namenode::Store::Open(root + "/name/namespace", namenode::kOfflineStoreBytes));
    if (store->applied().txid >= flushed) return {};
    return Fail(Code::kIo, "the rows end at txid {}, and were flushed up to {}",
                store->applied().txid, flushed);
  }

  BareNameNode::Names names;
  BareNameNode::Names in_doubt;
  TxId flushed;
  std::optional<TxId> imaged;
  /// What follows a command that was cut short.
  Command unfinished;
};

Result<void> FormatNameNode(const std::string& root) {
  RETURN_IF_ERROR(namenode::Format(NameNodeIn(root), {}, /*force=*/true));
  return {};
}

/// A directory that is not blank must work as it is.
Command IfBlank(const Command& command) {
  return [command](const std::string& root) -> Result<void> {
    ASSIGN_OR_RETURN(const auto directory,
                     namenode::NameDirectory::Find(NameNodeIn(root), LocalDisk()));
    ASSIGN_OR_RETURN(const bool blank, directory.IsBlank());
    return blank ? command(root) : Result<void>();
  };
}

class NameNodeStory : public StoryWith<NamespaceLedger> {
 protected:
  Result<void> Run(const Command& command, const Command& if_cut_short, const std::string& root,
                   Stage& stage) {
    Note([&](NamespaceLedger& ledger) { ledger.unfinished = if_cut_short; });
    return stage.Try([&]() -> Result<void> {
      RETURN_IF_ERROR(command(root));
      Note([](NamespaceLedger& ledger) { ledger.unfinished = nullptr; });
      return {};
    });
  }

  /// Makes two directories, and deletes one of them.
  Result<void> Edit(BareNameNode& node, Stage& stage) {
    const std::string kept = fmt::format("kept-{}", ++edits_);
    const std::string deleted = fmt::format("deleted-{}", edits_);
    RETURN_IF_ERROR(Change(node, stage, kept, /*exists=*/true));
    RETURN_IF_ERROR(Change(node, stage, deleted, /*exists=*/true));
    return Change(node, stage, deleted, /*exists=*/false);
  }

  Result<void> SaveImage(BareNameNode& node, Stage& stage) {
    const TxId applied = node.store().applied().txid;
    return stage.Try([&]() -> Result<void> {
      RETURN_IF_ERROR(node.SaveImage());
      Note([&](NamespaceLedger& ledger) { ledger.imaged = applied; });
      return {};
    });
  }

  /// Leaves an image in `root`/backup, and a store from before its edits.
  Result<void> FallBehindAnImage(const std::string& root, Stage& stage) {
    const std::string store = root + "/name/namespace";
    RETURN_IF_ERROR(FormatNameNode(root));
    std::filesystem::copy(store, root + "/old");
    ASSIGN_OR_RETURN(auto node, BareNameNode::Start(root));
    RETURN_IF_ERROR(Edit(*node, stage));
    RETURN_IF_ERROR(node->SaveImage());
    image_txid_ = node->store().applied().txid;
    node.reset();
    std::filesystem::rename(ImagesIn(root), root + "/backup");
    std::filesystem::remove_all(store);
    std::filesystem::rename(root + "/old", store);
    return {};
  }

  void NoteImageIsInstalled() {
    Note([&](NamespaceLedger& ledger) { ledger.flushed = image_txid_; });
  }

 private:
  Result<void> Change(BareNameNode& node, Stage& stage, const std::string& name, bool exists) {
    Note([&](NamespaceLedger& ledger) { ledger.in_doubt.insert(name); });
    return stage.Try([&]() -> Result<void> {
      RETURN_IF_ERROR(exists ? node.Mkdir(name) : node.Delete(name));
      Note([&](NamespaceLedger& ledger) {
        ledger.in_doubt.erase(name);
        ledger.names.erase(name);
        if (exists) ledger.names.insert(name);
      });
      return {};
    });
  }

  int edits_ = 0;
  TxId image_txid_;
};

class Formatting final : public NameNodeStory {
  Result<void> Play(const std::string& root, Stage& stage) override {
    return Run(FormatNameNode, IfBlank(FormatNameNode), root, stage);
  }
};

class EditingAndFlushing final : public NameNodeStory {
  Result<void> Prepare(const std::string& root, Stage& /*stage*/) override {
    return FormatNameNode(root);
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    ASSIGN_OR_RETURN(const auto node, BareNameNode::Start(root));
    RETURN_IF_ERROR(Edit(*node, stage));
    RETURN_IF_ERROR(stage.Try([&]() -> Result<void> {
      ASSIGN_OR_RETURN(const TxId flushed, node->store().Flush());
      Note([&](NamespaceLedger& ledger) { ledger.flushed = flushed; });
      return {};
    }));
    return Edit(*node, stage);
  }
};

/// The new image replaces an older one.
class SavingAnImage final : public NameNodeStory {
  Result<void> Prepare(const std::string& root, Stage& stage) override {
    RETURN_IF_ERROR(FormatNameNode(root));
    return Play(root, stage);
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    ASSIGN_OR_RETURN(const auto node, BareNameNode::Start(root));
    RETURN_IF_ERROR(Edit(*node, stage));
    return SaveImage(*node, stage);
  }
};

/// As a NameNode takes a peer's checkpoint: in place of old rows, or of a blank one's placeholder.
template <bool kBlank>
class InstallingACheckpoint final : public NameNodeStory {
  static Result<void> Install(const std::string& root) {
    const Config config = NameNodeIn(root);
    ASSIGN_OR_RETURN(auto directory, namenode::NameDirectory::Find(config, LocalDisk()));
    RETURN_IF_ERROR(directory.Lock());
    if (kBlank) RETURN_IF_ERROR(directory.MakePlaceholder({}));
    ASSIGN_OR_RETURN(const auto store,
                     namenode::Store::Open(directory.store_path(), namenode::kOfflineStoreBytes));
    ASSIGN_OR_RETURN(const auto image, namenode::FindImage(config, root + "/backup"));
    ASSIGN_OR_RETURN(const auto identity, ReceiveCheckpoint(directory, *image.checkpoint));
    return InstallFetched(directory, *store, identity);
  }

  Result<void> Prepare(const std::string& root, Stage& stage) override {
    return FallBehindAnImage(root, stage);
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    RETURN_IF_ERROR(Run(Install, kBlank ? IfBlank(Install) : nullptr, root, stage));
    NoteImageIsInstalled();
    return {};
  }
};

/// With the journal leading on from the image, or replaced by a new one.
template <bool kDiscardEdits>
class Importing final : public NameNodeStory {
  static Result<void> Import(const std::string& root) {
    RETURN_IF_ERROR(namenode::ImportCheckpoint(
        NameNodeIn(root),
        {.source = root + "/backup", .force = true, .discard_edits = kDiscardEdits}));
    return {};
  }

  Result<void> Prepare(const std::string& root, Stage& stage) override {
    RETURN_IF_ERROR(FallBehindAnImage(root, stage));
    if (kDiscardEdits) return {};
    ASSIGN_OR_RETURN(const auto node, BareNameNode::Start(root));
    return Edit(*node, stage);
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    RETURN_IF_ERROR(Run(Import, kDiscardEdits ? Import : IfBlank(Import), root, stage));
    NoteImageIsInstalled();
    return {};
  }
};

INSTANTIATE_TEST_SUITE_P(
    NameNode, Power,
    testing::Values(
        Tell<Formatting>("Formatting", {"/identity.tmp$", "/name$", "/namespace$"}),
        Tell<EditingAndFlushing>("EditingAndFlushing", {"/segment-", "/namespace/.*sst$"}),
        Tell<SavingAnImage>("SavingAnImage", {"/images$", "/.fsimage-draft"}),
        Tell<InstallingACheckpoint<false>>("CatchingUp", {"/name$", "/incoming/.*sst$"}),
        Tell<InstallingACheckpoint<true>>("StartingBlank", {"/name$"}),
        Tell<Importing<false>>("Importing", {"/name$"}),
        Tell<Importing<true>>("ImportingWithANewJournal", {"/journal$"})),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test::power
