#include "power/name_node.h"

#include <future>

#include "namenode/checkpoint/saved_images.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/resolve.h"
#include "support/results.h"

namespace weft::test::power {

using namenode::Edit;

Config NameNodeIn(const std::string& root) {
  Config config;
  Must(config.Set("dfs.namenode.name.dir", root + "/name"));
  Must(config.Set("dfs.namenode.safemode.extension", "0"));
  return config;
}

Result<std::unique_ptr<BareNameNode>> BareNameNode::Start(const Config& settings) {
  auto node = std::make_unique<BareNameNode>();
  node->config_ = settings;
  const auto open_journal = [&config = node->config_](const std::string& cluster_id) {
    return journal::Journal::Open(config, LocalDisk(), SystemClock(), cluster_id);
  };
  ASSIGN_OR_RETURN(node->names_,
                   namenode::Namespace::Open(node->config_, LocalDisk(), SystemClock(),
                                             {.open_journal = open_journal}));
  return node;
}

Result<void> BareNameNode::Commit(std::function<Result<void>(Edit&)> plan) {
  const auto outcome = std::make_shared<std::promise<Result<void>>>();
  names_->Write({.operation = "test",
                 .caller = namenode::Caller::NameNode(),
                 .plan = std::move(plan),
                 .done = [outcome](const Result<void>& done) { outcome->set_value(done); },
                 .allowed_in_safe_mode = true});
  return outcome->get_future().get();
}

Result<void> BareNameNode::Mkdir(const std::string& name) {
  hadoop::MkdirsRequest request;
  request.set_src("/" + name);
  return Commit([request](Edit& edit) -> Result<void> {
    RETURN_IF_ERROR(namenode::ops::Mkdirs(request, edit));
    return {};
  });
}

Result<void> BareNameNode::Delete(const std::string& name) {
  hadoop::DeleteRequest request;
  request.set_src("/" + name);
  return Commit([request](Edit& edit) -> Result<void> {
    RETURN_IF_ERROR(namenode::ops::Delete(request, edit));
    return {};
  });
}

Result<BareNameNode::Names> BareNameNode::List() {
  Names names;
  // As a change, whose answer waits for the edits that it rests on.
  RETURN_IF_ERROR(Commit([&names](Edit& edit) -> Result<void> {
    names.clear();
    ASSIGN_OR_RETURN(const namenode::Path root, namenode::ResolveExisting(edit, "/"));
    return namenode::ScanChildren(edit.rows(), root.last().id(), "", [&](namenode::Inode& child) {
      names.insert(child.name);
      return true;
    });
  }));
  return names;
}

Result<void> BareNameNode::SaveImage() {
  const namenode::CheckpointSource source{.config = config_,
                                          .directory = names_->directory(),
                                          .store = store(),
                                          .users = names_->users(),
                                          .clock = SystemClock(),
                                          .identity = [this] { return names_->identity(); }};
  RETURN_IF_ERROR(namenode::SaveImage(source, {}, /*retained=*/1, [] { return Result<void>(); }));
  return {};
}

}  // namespace weft::test::power
