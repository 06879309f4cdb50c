#pragma once

#include <memory>
#include <set>
#include <string>

#include "namenode/checkpoint/service.h"
#include "namenode/namespace/namespace.h"

namespace weft::test::power {

/// The settings of a NameNode that keeps its files, and its embedded journal, in `root`/name.
Config NameNodeIn(const std::string& root);

/// A NameNode without ports or DataNodes, whose namespace is directories under the root.
class BareNameNode {
 public:
  using Names = std::set<std::string>;

  static Result<std::unique_ptr<BareNameNode>> Start(const std::string& root) {
    return Start(NameNodeIn(root));
  }
  static Result<std::unique_ptr<BareNameNode>> Start(const Config& settings);

  Result<void> Mkdir(const std::string& name);
  Result<void> Delete(const std::string& name);
  /// Waits for the journal's replay.
  Result<Names> List();
  /// Keeps only the new one.
  Result<void> SaveImage();

  namenode::Store& store() { return names_->store(); }

 private:
  Result<void> Commit(std::function<Result<void>(namenode::Edit&)> plan);

  Config config_;
  std::unique_ptr<namenode::Namespace> names_;
};

}  // namespace weft::test::power
