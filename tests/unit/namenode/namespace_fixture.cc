#include "namespace_fixture.h"

#include <filesystem>

#include "ec/geometry.h"
#include "fake_journal.h"
#include "namenode/format.h"
#include "namenode/server/client_protocol.h"
#include "wire/convert.h"

namespace weft::namenode::test {
namespace {

class PromisedCall final : public wire::IpcCall {
 public:
  PromisedCall(wire::IpcCaller caller, std::string user) : caller_(std::move(caller)) {
    caller_.user = std::move(user);
    caller_.ip = "127.0.0.1";
  }

  PendingCall future() { return promise_.get_future(); }

  const wire::IpcCaller& caller() const override { return caller_; }
  void Succeed(const google::protobuf::MessageLite& response) override {
    promise_.set_value(response.SerializePartialAsString());
  }
  void Fail(const Error& error) override { promise_.set_value(error); }

 private:
  wire::IpcCaller caller_;
  std::promise<Result<std::string>> promise_;
};

template <typename Request>
Request RenameOf(const std::string& from, const std::string& to) {
  Request request;
  request.set_src(from);
  request.set_dst(to);
  return request;
}

}  // namespace

void NamespaceFixture::SetUp() {
  Must(config_.Set("dfs.namenode.name.dir", dir_ / "name"));
  Must(config_.Set("hadoop.user.group.static.mapping.overrides",
                   "ann=staff; bob=staff,ops; eve=; boss=supergroup"));
  Must(config_.Set("dfs.namenode.safemode.extension", "0"));
  Must(config_.Set("dfs.namenode.lease-recheck-interval-ms", "10"));
  Must(config_.Set("weft.namenode.flush.period", "365d"));
  Must(Format(config_));
  for (int i = 0; i < 3; ++i) nodes_.emplace_back(i);
  Restart();
}

void NamespaceFixture::Open() {
  std::filesystem::remove_all(dir_ / "as-opened");
  std::filesystem::copy(store_path(), dir_ / "as-opened");
  names_ = Must(Namespace::Open(config_, disk_, clock_, participation_));
  protocol_ = ClientProtocol(*names_);
}

void NamespaceFixture::Stop() {
  for (FakeDataNode& node : nodes_) node.Disconnect();
  protocol_.reset();
  names_.reset();
}

void NamespaceFixture::JoinPeers(FakeJournal*& journal) {
  Stop();
  participation_ = {.has_peers = true, .open_journal = [&journal](const std::string& /*cluster*/) {
                      auto opened = std::make_unique<FakeJournal>();
                      journal = opened.get();
                      return std::unique_ptr<journal::Journal>(std::move(opened));
                    }};
  Open();
  // It stands for the journal that the rows came from.
  while (journal->last() < names_->store().applied().txid) Must(journal->Append(""));
  for (FakeDataNode& node : nodes_) node.Join(names_->blocks());
  EXPECT_TRUE(Eventually([&] {
    names_->blocks().CatchUp();
    return !names_->blocks().InSafeMode();
  }));
}

void NamespaceFixture::Restart() {
  Stop();
  Open();
  Must(Call("msync", hadoop::Empty()));
  for (FakeDataNode& node : nodes_) node.Join(names_->blocks());
  ASSERT_TRUE(Eventually([&] {
    names_->blocks().CatchUp();
    return !names_->blocks().InSafeMode();
  }));
}

void NamespaceFixture::RestartWith(std::string_view key, std::string_view value) {
  Must(config_.Set(key, value));
  Restart();
}

void NamespaceFixture::Crash() {
  Stop();
  std::filesystem::remove_all(store_path());
  std::filesystem::rename(dir_ / "as-opened", store_path());
  Restart();
}

void NamespaceFixture::Pass(Duration time) {
  // In steps, so that no DataNode looks dead in between.
  constexpr Duration kStep = std::chrono::seconds(20);
  for (; time > Duration::zero(); time -= kStep) {
    clock_.Advance(std::min(time, kStep));
    for (const FakeDataNode& node : nodes_) node.Beat();
  }
  names_->blocks().CatchUp();
}

PendingCall NamespaceFixture::Begin(std::string_view method,
                                    const google::protobuf::MessageLite& request) {
  const auto* handler = protocol_->Find(method);
  if (handler == nullptr) throw std::runtime_error(fmt::format("no method {}", method));
  const auto call = std::make_shared<PromisedCall>(caller_, user_);
  PendingCall pending = call->future();
  std::string bytes;
  wire::AppendDelimited(request, bytes);
  (*handler)(bytes, call);
  return pending;
}

Result<std::string> NamespaceFixture::Await(PendingCall call) {
  if (call.wait_for(std::chrono::seconds(60)) != std::future_status::ready) {
    throw std::runtime_error("a call was never answered");
  }
  return call.get();
}

Result<bool> NamespaceFixture::Ask(std::string_view method,
                                   const google::protobuf::MessageLite& request) {
  ASSIGN_OR_RETURN(const auto response, Call<hadoop::BoolResponse>(method, request));
  return response.result();
}

hadoop::PathRequest NamespaceFixture::At(const std::string& path) {
  hadoop::PathRequest request;
  request.set_src(path);
  return request;
}

hadoop::MkdirsRequest NamespaceFixture::MkdirsOf(const std::string& path, std::uint32_t mode) {
  hadoop::MkdirsRequest request;
  request.set_src(path);
  request.mutable_masked()->set_perm(mode);
  request.set_create_parent(true);
  return request;
}

Result<bool> NamespaceFixture::Mkdirs(const std::string& path, std::uint32_t mode) {
  return Ask("mkdirs", MkdirsOf(path, mode));
}

Result<bool> NamespaceFixture::Delete(const std::string& path, bool recursive) {
  hadoop::DeleteRequest request;
  request.set_src(path);
  request.set_recursive(recursive);
  return Ask("delete", request);
}

Result<bool> NamespaceFixture::Rename(const std::string& from, const std::string& to) {
  return Ask("rename", RenameOf<hadoop::RenameRequest>(from, to));
}

Result<hadoop::Empty> NamespaceFixture::Rename2(const std::string& from, const std::string& to,
                                                bool overwrite) {
  auto request = RenameOf<hadoop::Rename2Request>(from, to);
  request.set_overwrite_dest(overwrite);
  return Call("rename2", request);
}

Result<hadoop::Empty> NamespaceFixture::Chmod(const std::string& path, std::uint32_t mode) {
  hadoop::SetPermissionRequest request;
  request.set_src(path);
  request.mutable_permission()->set_perm(mode);
  return Call("setPermission", request);
}

Result<hadoop::Empty> NamespaceFixture::Chown(const std::string& path, const std::string& user,
                                              const std::string& group) {
  hadoop::SetOwnerRequest request;
  request.set_src(path);
  if (!user.empty()) request.set_username(user);
  if (!group.empty()) request.set_groupname(group);
  return Call("setOwner", request);
}

Result<bool> NamespaceFixture::SafeMode(hadoop::SafeModeAction action) {
  hadoop::SetSafeModeRequest request;
  request.set_action(action);
  return Ask("setSafeMode", request);
}

bool NamespaceFixture::Exists(const std::string& path) {
  return Must(Call<hadoop::FileStatusResponse>("getFileInfo", At(path))).has_fs();
}

hadoop::FileStatus NamespaceFixture::Stat(const std::string& path) {
  const auto response = Must(Call<hadoop::FileStatusResponse>("getFileInfo", At(path)));
  if (!response.has_fs()) throw std::runtime_error("no such path: " + path);
  return response.fs();
}

Result<hadoop::DirectoryListing> NamespaceFixture::Page(const std::string& path,
                                                        const std::string& after) {
  hadoop::GetListingRequest request;
  request.set_src(path);
  request.set_start_after(after);
  request.set_need_location(false);
  ASSIGN_OR_RETURN(const auto response, Call<hadoop::GetListingResponse>("getListing", request));
  if (!response.has_dir_list()) return Fail(Code::kNotFound, "no listing");
  hadoop::DirectoryListing page;
  RETURN_IF_ERROR(wire::ParseMessage(response.dir_list(), page));
  return page;
}

Names NamespaceFixture::List(const std::string& path) {
  Names names;
  for (bool more = true; more;) {
    const auto page = Must(Page(path, names.empty() ? "" : names.back()));
    for (const auto& entry : page.partial_listing()) names.push_back(entry.path());
    more = page.remaining_entries() > 0;
  }
  return names;
}

Result<hadoop::ContentSummary> NamespaceFixture::Summarize(const std::string& path) {
  ASSIGN_OR_RETURN(const auto response,
                   Call<hadoop::GetContentSummaryResponse>("getContentSummary", At(path)));
  return response.summary();
}

Result<hadoop::LocatedBlocks> NamespaceFixture::Locate(const std::string& path,
                                                       std::uint64_t offset, std::uint64_t length) {
  hadoop::GetBlockLocationsRequest request;
  request.set_src(path);
  request.set_offset(offset);
  request.set_length(length);
  ASSIGN_OR_RETURN(const auto response,
                   Call<hadoop::GetBlockLocationsResponse>("getBlockLocations", request));
  return response.locations();
}

bool NamespaceFixture::IsClosed(const std::string& path) {
  return Must(Ask("isFileClosed", At(path)));
}

hadoop::CreateRequest NamespaceFixture::CreateOf(const std::string& path, std::uint32_t flags) {
  hadoop::CreateRequest request;
  request.set_src(path);
  request.mutable_masked()->set_perm(0644);
  request.set_client_name(client_);
  request.set_create_flag(flags);
  request.set_create_parent(true);
  request.set_replication(3);
  request.set_block_size(kBlockBytes);
  return request;
}

Result<OpenFile> NamespaceFixture::Create(const hadoop::CreateRequest& request) {
  ASSIGN_OR_RETURN(const auto response, Call<hadoop::FileStatusResponse>("create", request));
  OpenFile file{.path = request.src(), .id = response.fs().file_id()};
  if (response.fs().has_ec_policy()) file.policy = Must(wire::FromWire(response.fs().ec_policy()));
  return file;
}

hadoop::AddBlockRequest NamespaceFixture::AddBlockOf(const OpenFile& file) {
  hadoop::AddBlockRequest request;
  request.set_src(file.path);
  request.set_client_name(client_);
  request.set_file_id(file.id);
  if (file.last) *request.mutable_previous() = file.last->b();
  return request;
}

Result<void> NamespaceFixture::AddBlock(OpenFile& file) {
  ASSIGN_OR_RETURN(const auto response,
                   Call<hadoop::LocatedBlockResponse>("addBlock", AddBlockOf(file)));
  file.last = response.block();
  return {};
}

void NamespaceFixture::Fill(OpenFile& file, std::uint64_t length) {
  hadoop::LocatedBlock& block = *file.last;
  block.mutable_b()->set_num_bytes(length);
  const BlockRow row{.id = BlockId(static_cast<std::int64_t>(block.b().block_id())),
                     .stamp = GenerationStamp(block.b().generation_stamp()),
                     .length = length,
                     .layout = {.policy = file.policy}};
  for (int i = 0; i < block.locs_size(); ++i) {
    if (file.policy && ec::InternalBlockBytes(*file.policy, length, i) == 0) continue;
    std::ranges::find(nodes_, block.locs(i).id().datanode_uuid(), &FakeDataNode::uuid)
        ->Store(row, file.policy ? i : 0);
  }
}

hadoop::CompleteRequest NamespaceFixture::CompleteOf(const OpenFile& file) {
  hadoop::CompleteRequest request;
  request.set_src(file.path);
  request.set_client_name(client_);
  request.set_file_id(file.id);
  if (file.last) *request.mutable_last() = file.last->b();
  return request;
}

void NamespaceFixture::Put(const std::string& path, const std::vector<std::uint64_t>& lengths) {
  OpenFile file = Must(Create(path));
  for (const std::uint64_t length : lengths) {
    Must(AddBlock(file));
    Fill(file, length);
  }
  ASSERT_TRUE(Must(Complete(file)));
}

std::size_t NamespaceFixture::ReplicasLeft() {
  names_->blocks().CatchUp();
  std::size_t left = 0;
  for (FakeDataNode& node : nodes_) {
    node.Obey();
    left += node.replicas.size();
  }
  return left;
}

}  // namespace weft::namenode::test
