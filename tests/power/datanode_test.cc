#include <filesystem>

#include "power/datanode_story.h"
#include "power/power_test.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

// The one goes into a pack, and the other gets files of its own. Both end in mid-chunk.
constexpr std::size_t kPacked = 9'000;
constexpr std::size_t kUnpacked = 300'000;

class FirstStart final : public DataNodeStory {
  Result<void> Prepare(const std::string& /*root*/, Stage& /*stage*/) override { return {}; }
  Result<void> Work() override {
    RETURN_IF_ERROR(Register());
    RETURN_IF_ERROR(Put(kPacked));
    return Register();
  }
};

// HDFS-5042: the power fails just after a close.
class Closing final : public DataNodeStory {
  Result<void> Work() override {
    for (const std::size_t length : {kPacked, kUnpacked, std::size_t{0}, kPacked, kUnpacked}) {
      RETURN_IF_ERROR(Put(length));
    }
    return {};
  }
};

class Hsyncing final : public DataNodeStory {
  Result<void> HsyncOften() {
    RETURN_IF_ERROR(Begin(0));
    for (const std::size_t length : {100, 1000, 12, 400, 5000, 300'000, 700, 1}) {
      RETURN_IF_ERROR(Append(length));
      RETURN_IF_ERROR(Hsync());
    }
    return Append(kPacked);
  }

  Result<void> Work() override {
    RETURN_IF_ERROR(HsyncOften());
    RETURN_IF_ERROR(Close());
    RETURN_IF_ERROR(HsyncOften());
    return Restart();
  }
};

template <std::size_t kLength>
class Appending final : public DataNodeStory {
  Result<void> Work() override {
    RETURN_IF_ERROR(Put(kLength));
    for (const bool new_stamp : {true, false}) {
      RETURN_IF_ERROR(Reopen(new_stamp));
      RETURN_IF_ERROR(Append(100));
      if (new_stamp) RETURN_IF_ERROR(Hsync());
      RETURN_IF_ERROR(Append(kPacked));
      RETURN_IF_ERROR(Close());
    }
    return {};
  }
};

template <std::size_t kLength>
class RecoveringAndTruncating final : public DataNodeStory {
  Result<void> Work() override {
    RETURN_IF_ERROR(Begin(kLength));
    RETURN_IF_ERROR(Reopen());
    RETURN_IF_ERROR(Append(kPacked));
    RETURN_IF_ERROR(RecoverClose());
    RETURN_IF_ERROR(Begin(kLength));
    RETURN_IF_ERROR(Settle(kLength - 1000));
    RETURN_IF_ERROR(Put(kLength));
    RETURN_IF_ERROR(Settle(kLength - 1000));
    // Over the place of the bytes that were cut off.
    RETURN_IF_ERROR(Reopen());
    RETURN_IF_ERROR(Append(kPacked));
    return Close();
  }
};

class Replacing final : public DataNodeStory {
 public:
  Replacing() : DataNodeStory(/*disks=*/2) {}

 private:
  Result<void> Work() override {
    RETURN_IF_ERROR(Put(kPacked));
    for (const std::size_t length : {kPacked, kUnpacked, kUnpacked, kPacked}) {
      RETURN_IF_ERROR(Replace(length));
    }
    UseDisk(1);
    RETURN_IF_ERROR(Replace(kUnpacked));
    RETURN_IF_ERROR(Replace(kPacked, /*finalize=*/false));
    RETURN_IF_ERROR(Append(100));
    return Close();
  }
};

class MovingBetweenDisks final : public DataNodeStory {
 public:
  MovingBetweenDisks() : DataNodeStory(/*disks=*/2) {}

 private:
  Result<void> Prepare(const std::string& root, Stage& stage) override {
    RETURN_IF_ERROR(Play(root, stage));
    filled_ = true;
    return {};
  }

  Result<void> Work() override {
    if (filled_) return MoveAllTo(1);
    for (const std::size_t length : {kPacked, kPacked, kUnpacked}) RETURN_IF_ERROR(Put(length));
    return {};
  }

  bool filled_ = false;
};

class DeletingAndCompacting final : public DataNodeStory {
  Result<void> Work() override {
    RETURN_IF_ERROR(Put(kUnpacked));
    RETURN_IF_ERROR(Delete(current()));
    for (int i = 0; i < 2; ++i) RETURN_IF_ERROR(Put(kPacked));
    RETURN_IF_ERROR(Put(10 * kPacked));
    const std::string packs = root() + "/disk0/packs/";
    ASSIGN_OR_RETURN(const auto names, LocalDisk().List(packs));
    RETURN_IF_ERROR(Delete(current()));
    RETURN_IF_ERROR(stage().Await([&] { return !std::filesystem::exists(packs + names.back()); }));
    return Put(kPacked);
  }
};

INSTANTIATE_TEST_SUITE_P(
    DataNode, Power,
    testing::Values(Tell<FirstStart>("FirstStart", {"/identity.tmp$", "/disk0$"}),
                    Tell<Closing>("Closing", {"/blk_[0-9]+$", "\\.meta$", "/blocks/.*/0/0$",
                                              "\\.pack$", "/packs$", "\\.log$"}),
                    Tell<Hsyncing>("Hsyncing", {"/tails/", "/tails$"}),
                    Tell<Appending<kPacked>>("AppendingToASmallReplica", {"/blk_"}),
                    Tell<Appending<kUnpacked>>("AppendingToALargeReplica", {"\\.log$"}),
                    Tell<RecoveringAndTruncating<kPacked>>("RecoveringASmallReplica", {"\\.log$"}),
                    Tell<RecoveringAndTruncating<kUnpacked>>("RecoveringALargeReplica", {"/blk_"}),
                    Tell<Replacing>("Replacing", {"/disk1/index/.*log$"}),
                    Tell<MovingBetweenDisks>("MovingBetweenDisks",
                                             {"/disk1/.*/blk_[0-9]+$", "/disk1/.*\\.meta$",
                                              "/disk1/blocks/.*/0/0$", "/disk1/.*\\.pack$",
                                              "/disk1/index/.*log$"}),
                    Tell<DeletingAndCompacting>("DeletingAndCompacting",
                                                {"/packs/[1-9][0-9]*\\.pack$"})),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test::power
