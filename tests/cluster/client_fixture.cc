#include "cluster/client_fixture.h"

#include <algorithm>

namespace weft::test {
namespace {

cli::MiniClusterShape FiveNodes(MiniCluster::Settings settings) {
  settings.insert({{"dfs.blocksize", "2m"}, {"dfs.client.retry.window.base", "100"}});
  return {.datanodes = 5, .settings = std::move(settings)};
}

}  // namespace

ClientFixture::ClientFixture(MiniCluster::Settings settings)
    : cluster(FiveNodes(std::move(settings))) {
  Must(fs().admin().EnableEcPolicy("RS-3-2-1024k"));
  Must(fs().Mkdirs("/ec"));
  Must(fs().admin().SetEcPolicy("/ec", "RS-3-2-1024k"));
}

MiniCluster::Names ClientFixture::Holders(std::string_view path,
                                          std::initializer_list<int> indices) const {
  const std::vector<BlockLocation> blocks = Must(fs().Locate(path));
  std::vector<ReplicaLocation> replicas = blocks.at(blocks.size() - 1).replicas;
  std::ranges::sort(replicas, {}, &ReplicaLocation::index);
  MiniCluster::Names names;
  for (const int index : indices) names.push_back(cluster.DataNodeAt(replicas.at(index).address));
  return names;
}

testing::AssertionResult ClientFixture::Holds(std::string_view path,
                                              std::string_view contents) const {
  const Result<std::string> actual = cluster.ReadFile(path);
  if (!actual) return IsOk(actual);
  if (*actual == contents) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << path << " has " << actual->size() << " bytes of " << contents.size()
         << " and differs at " << std::ranges::mismatch(*actual, contents).in2 - contents.begin();
}

}  // namespace weft::test
