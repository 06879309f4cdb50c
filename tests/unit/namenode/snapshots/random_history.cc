#include "random_history.h"

#include <array>

namespace weft::namenode::test {
namespace {

constexpr std::size_t kMostSnapshotsInHistory = 7;
constexpr std::int64_t kRoomySpace = std::int64_t{1} << 40U;

// Any answer but one that shows a fault in the NameNode.
template <typename Value>
bool Went(const Result<Value>& outcome) {
  if (!outcome) {
    EXPECT_THAT(outcome.error().message(), testing::Not(testing::HasSubstr("damaged")));
    EXPECT_NE(outcome.error().code(), Code::kRetryLater) << outcome.error().message();
  }
  return outcome.ok();
}

}  // namespace

void RandomHistory::Portray(const std::string& path, const hadoop::FileStatus& status,
                            Portrait& portrait) {
  portrait = {.id = status.file_id(),
              .directory = status.file_type() == hadoop::FileStatus::IS_DIR,
              .striped = status.has_ec_policy(),
              .mode = status.permission().perm(),
              .replication = status.block_replication(),
              .tag = TagOf(path)};
  if (portrait.directory) {
    const hadoop::QuotaUsage usage = UsageOf(path);
    portrait.name_quota = usage.quota();
    portrait.space_quota = usage.space_quota();
    return;
  }
  const hadoop::LocatedBlocks located = Must(Locate(path));
  std::vector<hadoop::LocatedBlock> blocks(located.blocks().begin(), located.blocks().end());
  const bool open = located.has_last_block() && !located.is_last_block_complete();
  if (open && (blocks.empty() || blocks.back().offset() != located.last_block().offset())) {
    blocks.push_back(located.last_block());
  }
  std::uint64_t length = 0;
  for (const hadoop::LocatedBlock& block : blocks) {
    portrait.blocks.push_back(
        {static_cast<std::int64_t>(block.b().block_id()), block.b().num_bytes()});
    length += block.b().num_bytes();
  }
  EXPECT_EQ(length, status.length()) << path;
  portrait.growing = open;
  if (open) portrait.blocks.back().length = left_open_.at(portrait.blocks.back().id);
}

Picture RandomHistory::PictureOf(const std::string& path) {
  Picture picture;
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string below = std::move(pending.back());
    pending.pop_back();
    const std::string whole = path.empty() && below.empty() ? "/" : path + below;
    const hadoop::FileStatus status = Stat(whole);
    Portray(whole, status, picture[below]);
    if (!picture[below].directory) continue;
    const Names names = List(whole);
    EXPECT_EQ(names.size(), status.children_num()) << whole;
    for (const std::string& name : names) pending.push_back(fmt::format("{}/{}", below, name));
  }
  return picture;
}

std::string RandomHistory::Pick(std::optional<bool> directory) {
  Names paths;
  for (const auto& [path, portrait] : live_) {
    if (!path.empty() && portrait.directory == directory.value_or(portrait.directory)) {
      paths.push_back(path);
    }
  }
  return paths.empty() ? "/missing" : paths[Below(paths.size())];
}

// Few names, so that they come back; the last has a zero in its key.
std::string RandomHistory::NewPath() {
  constexpr std::array kNames{"a", "b", "ab", "a\u0100"};
  const std::string parent = Below(8) == 0 ? "" : Pick(true);
  return parent + "/" + kNames.at(Below(kNames.size()));
}

void RandomHistory::Write() {
  hadoop::CreateRequest request = CreateOf(NewPath(), hadoop::CREATE | hadoop::OVERWRITE);
  if (Below(6) == 0) request.set_ec_policy_name("XOR-2-1-1024k");
  Result<OpenFile> file = Create(request);
  if (!Went(file)) return;
  for (int blocks = Below(12) == 0 ? 18 : Below(3); blocks > 0 && Went(AddBlock(*file)); --blocks) {
    Fill(*file, 1 + Below(1000));
  }
  EXPECT_TRUE(Must(Complete(*file)));
}

void RandomHistory::LeaveOpen() {
  const bool is_new = Below(2) == 0;
  const std::string path = is_new ? NewPath() : Pick(false);
  if (live_.contains(path) && live_.at(path).striped) return;
  Result<OpenFile> file = is_new ? Create(path) : Append(path);
  if (!Went(file)) return;
  if (!file->last) Must(AddBlock(*file));
  const std::uint64_t length = file->last->b().num_bytes() + 2 + Below(100);
  for (const hadoop::DatanodeInfo& holder : file->last->locs()) {
    Hold(*std::ranges::find(nodes_, holder.id().datanode_uuid(), &FakeDataNode::uuid), *file,
         length);
  }
  left_open_[static_cast<std::int64_t>(file->last->b().block_id())] = length;
  if (!is_new || Below(2) == 0) Must(Sync(*file, static_cast<std::int64_t>(length) - 1));
}

void RandomHistory::Rewrite() {
  const std::string path = Pick(false);
  if (!live_.contains(path)) return;
  if (!IsClosed(path)) {
    EXPECT_TRUE(Recover(path));
    return;
  }
  const int choice = Below(7);
  if (choice < 2) {
    Went(Extend(path, 1 + Below(100)));
  } else if (choice < 5) {
    const std::vector<std::uint64_t> lengths = BlockLengths(path);
    const bool between = !lengths.empty() && (choice == 2 || live_.at(path).striped);
    EXPECT_TRUE(Must(Truncate(path, between ? lengths.front() : Below(Stat(path).length() + 1))));
  } else {
    Went(Concat(path, {path.substr(0, path.rfind('/')) + (choice == 5 ? "/a" : "/b")}));
  }
}

void RandomHistory::Reshape() {
  const int choice = Below(10);
  const std::string fresh = NewPath();
  const std::string old = Pick();
  if (choice < 3) {
    Went(Mkdirs(choice == 0 ? fresh + "/b" : fresh));
  } else if (choice < 8) {
    Went(Rename2(old, fresh, true));
  } else {
    Went(Delete(old));
  }
}

void RandomHistory::ChangeAttribute() {
  const int choice = Below(7);
  const std::string path = Pick(choice < 3 ? std::optional(choice > 0) : std::nullopt);
  if (choice == 0) {
    Went(SetReplication(path, 1 + Below(3)));
  } else if (choice == 1) {
    Went(SetQuota(path, 1000 + Below(9), kRoomySpace));
  } else if (choice == 2) {
    Went(SetQuota(path, -1, -1));
  } else if (choice < 5) {
    Went(Chmod(path, 0700 + Below(0100)));
  } else {
    Went(Tag(path, std::to_string(Below(100))));
  }
}

void RandomHistory::TakeSnapshot() {
  const std::string root = Below(3) > 0 && live_.contains("/d") ? "/d" : Pick(true);
  if (Below(10) == 0) Went(Call("disallowSnapshot", At(Pick(true))));
  if (taken_.size() == kMostSnapshotsInHistory || !Went(Allow(root))) return;
  const std::string name = std::to_string(++snapshots_made_);
  Must(Snap(name, root));
  taken_.push_back({root, name, Crop(live_, root)});
}

void RandomHistory::DropSnapshot() {
  if (taken_.empty()) return;
  const auto dropped = taken_.begin() + Below(taken_.size());
  Must(Drop(dropped->name, dropped->root));
  taken_.erase(dropped);
  EXPECT_EQ(PictureOf(""), live_);
}

void RandomHistory::Step() {
  using Action = void (RandomHistory::*)();
  constexpr auto kActions = std::to_array<std::pair<Action, int>>({
      {&RandomHistory::Write, 16},
      {&RandomHistory::LeaveOpen, 5},
      {&RandomHistory::Rewrite, 17},
      {&RandomHistory::Reshape, 32},
      {&RandomHistory::ChangeAttribute, 14},
      {&RandomHistory::TakeSnapshot, 11},
      {&RandomHistory::DropSnapshot, 5},
  });
  int draw = Below(100);
  for (const auto& [action, weight] : kActions) {
    draw -= weight;
    if (draw >= 0) continue;
    (this->*action)();
    break;
  }
  live_ = PictureOf("");
}

}  // namespace weft::namenode::test
