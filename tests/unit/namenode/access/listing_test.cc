#include "access_fixture.h"
#include "hadoop/batched_listing.pb.h"
#include "hadoop/operator_calls.pb.h"

namespace weft::namenode::test {
namespace {

class BatchedListings : public AccessFixture {
 protected:
  Result<hadoop::GetBatchedListingResponse> Batch(const Names& paths, const std::string& after = "",
                                                  bool located = false) {
    hadoop::GetBatchedListingRequest request;
    request.mutable_paths()->Assign(paths.begin(), paths.end());
    request.set_start_after(after);
    request.set_need_location(located);
    return Call<hadoop::GetBatchedListingResponse>("getBatchedListing", request);
  }

  /// For each path, its names in one word, or its failure.
  Names ListAll(const Names& paths, bool located = false) {
    Names found(paths.size());
    hadoop::GetBatchedListingResponse response;
    calls_ = 0;
    do {
      response = Must(Batch(paths, response.start_after(), located));
      for (const auto& listing : response.listings()) {
        std::string& text = found.at(listing.parent_index());
        text += listing.failure().class_name();
        for (const std::string& bytes : listing.partial_listing()) {
          hadoop::FileStatus status;
          Must(wire::ParseMessage(bytes, status));
          text += status.path().empty() ? "." : status.path();
        }
      }
    } while (++calls_ < 100 && response.has_more());
    return found;
  }

  int calls_ = 0;
};

TEST_F(BatchedListings, EachPathGetsItsEntriesOrItsFailureWhereverPagesEnd) {
  for (const char* path : {"/d/a", "/d/b", "/d/c", "/e/x", "/closed/y"}) Put(path, {1});
  ASSERT_OK(Mkdirs("/empty"));
  ASSERT_OK(Chmod("/closed", 0700));
  for (const char* limit : {"1", "2", "3", "4", "1000"}) {
    user_ = "boss";
    RestartWith("dfs.ls.limit", limit);
    user_ = "eve";
    for (const bool located : {false, true}) {
      EXPECT_EQ(ListAll({"/d", "/none", "/empty", "/d/a", "/closed", "/e", "/d"}, located),
                (Names{"abc", "java.io.FileNotFoundException", "", ".",
                       "org.apache.hadoop.security.AccessControlException", "x", "abc"}))
          << limit;
      EXPECT_EQ(calls_ == 1, limit == std::string("1000"));
    }
  }
}

TEST_F(BatchedListings, SnapshotsAndThePresentShareABatch) {
  Put("/d/old");
  TakeSnapshot("/d", "s");
  ASSERT_OK(Rename2("/d/old", "/d/new"));
  EXPECT_EQ(ListAll({"/d/.snapshot/s", "/d", "/d/.snapshot", "/d/.snapshot/s"}),
            (Names{"old", "new", "s", "old"}));
}

TEST_F(BatchedListings, TooManyPathsAndAnotherBatchsKeyAreRefused) {
  EXPECT_OK(Batch(Names(100, "/")));
  EXPECT_FAILS(Batch(Names(101, "/")), Code::kPrecondition, "Too many source paths (101 > 100)");
  RestartWith("dfs.ls.limit", "1");
  Put("/a");
  Put("/b");
  const std::string after = Must(Batch({"/"})).start_after();
  EXPECT_FAILS(Batch({"/a"}, after), Code::kPrecondition, "not one of these paths");
  EXPECT_FAILS(Batch({"/"}, "junk"), Code::kPrecondition, "not one of these paths");
}

using OpenFileListings = NamespaceFixture;

TEST_F(OpenFileListings, ThePathIsOnlyAFilterAndPagesHaveTheirOwnLimit) {
  RestartWith("dfs.namenode.list.openfiles.num.responses", "2");
  for (const char* path : {"/ab/x", "/a/1", "/a/2", "/a/3"}) ASSERT_OK(Create(path));
  const auto list = [&](const std::string& path) -> Result<Names> {
    hadoop::ListOpenFilesRequest request;
    request.set_after_id(0);
    request.set_path(path);
    ASSIGN_OR_RETURN(const auto page,
                     Call<hadoop::ListOpenFilesResponse>("listOpenFiles", request));
    Names paths;
    for (const auto& entry : page.entries()) paths.push_back(entry.path());
    if (page.has_more()) paths.emplace_back("...");
    return paths;
  };
  EXPECT_EQ(Must(list("/")), (Names{"/ab/x", "/a/1", "..."}));
  EXPECT_EQ(Must(list("/ab/..//a/")), (Names{"/a/1", "/a/2", "..."}));
  EXPECT_EQ(Must(list("/a/3")), Names{"/a/3"});
  EXPECT_EQ(Must(list("/a/3/below")), Names{});
  EXPECT_FAILS(list("a"), Code::kInvalidPath, "Absolute path required");
}

}  // namespace
}  // namespace weft::namenode::test
