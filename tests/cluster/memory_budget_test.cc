#include "cluster/peak_memory.h"
#include "support/results.h"
#include "weft/batch.h"

namespace weft::test {
namespace {

TEST(NameNodeMemory, StaysInsideTheSmallestBudgetWithANamespaceThatIsLarger) {
  // Each name is in two rows, so these come to about 170 MB.
  constexpr int kDirectories = 300'000;
  const MiniCluster cluster({.datanodes = 0, .settings = {{"weft.memory.budget", "128m"}}});
  const auto path = [](int i) { return fmt::format("/{}/{:x>250}", i % 1000, i); };
  Batch batch(cluster.fs());
  for (int i = 0; i < kDirectories; ++i) batch.Mkdirs(path(i));
  ASSERT_OK(batch.Wait());

  ASSERT_OK(cluster.fs().admin().SaveNamespace());
  int found = 0;
  for (int i = 0; i < kDirectories; i += 3) {
    batch.Stat(path(i), [&found](const Result<FileStatus>& status) { found += status ? 1 : 0; });
  }
  ASSERT_OK(batch.Wait());
  EXPECT_EQ(found, kDirectories / 3);

  const std::size_t peak = PeakMemoryBytes(cluster, "nn0");
  RecordProperty("peak_mib", static_cast<int>(peak / kMiB));
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own memory would be counted";
#endif
  EXPECT_LT(peak, 128 * kMiB);
}

}  // namespace
}  // namespace weft::test
