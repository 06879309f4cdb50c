#include "unit/client/fake_name_node.h"

#include <ranges>

#include "support/results.h"

namespace weft::client {
namespace {

void Describe(const std::string& name, std::uint64_t length, hadoop::FileStatus& status) {
  status.set_file_type(hadoop::FileStatus::IS_FILE);
  status.set_path(name);
  status.set_length(length);
  status.mutable_permission()->set_perm(0644);
  status.set_owner("ann");
  status.set_group("staff");
  status.set_modification_time(0);
  status.set_access_time(0);
}

}  // namespace

template <typename Request, typename Response>
void FakeNameNode::Add(wire::IpcProtocol& protocol, const std::string& method,
                       const std::function<void(const Request&, Response&)>& answer) {
  protocol.ServeLater<Request, Response>(
      method, [=, this](const Request& request, const wire::Reply<Response>& reply) {
        const auto serve = [=, this] {
          if (const Result<void> admitted = Admit(method, reply.caller()); !admitted) {
            return reply(admitted.error());
          }
          Response response;
          answer(request, response);
          reply(response);
        };
        std::unique_lock lock(mutex_);
        seen_.push_back({method, reply.caller()});
        if (silent_) return kept_.push_back(serve);
        lock.unlock();
        serve();
      });
}

FakeNameNode::FakeNameNode(hadoop::HaServiceState first_role) : role(first_role) {
  using hadoop::Empty;
  wire::IpcProtocol protocol(wire::kClientProtocol);
  Add<Empty, hadoop::HaServiceStateResponse>(
      protocol, "getHAServiceState", [this](auto& /*request*/, auto& to) { to.set_state(role); });
  Add<hadoop::PathRequest, hadoop::FileStatusResponse>(
      protocol, "getFileInfo", [](auto& request, auto& to) {
        if (request.src() != "/missing") Describe("", request.src().size(), *to.mutable_fs());
      });
  Add<hadoop::GetListingRequest, hadoop::GetListingResponse>(
      protocol, "getListing", [](auto& request, auto& to) {
        const char name = request.start_after().empty() ? 'a' : request.start_after()[0] + 1;
        hadoop::DirectoryListing page;
        Describe({name}, 0, *page.add_partial_listing());
        page.set_remaining_entries('c' - name);
        to.set_dir_list(page.SerializeAsString());
      });
  Add<hadoop::CreateRequest, hadoop::FileStatusResponse>(
      protocol, "create", [](auto& request, auto& to) {
        Describe("", 0, *to.mutable_fs());
        to.mutable_fs()->set_blocksize(request.block_size());
      });
  for (const char* method :
       {"mkdirs", "complete", "rename2", "delete", "msync", "renewLease", "setSafeMode"}) {
    Add<hadoop::Empty, hadoop::BoolResponse>(
        protocol, method, [](auto& /*request*/, auto& to) { to.set_result(true); });
  }
  server_ = test::Must(wire::IpcServer::Start(
      {.address = {"127.0.0.1", 0}, .state_id = [this] { return state_id.load(); }}, {protocol}));
  address_ = {"127.0.0.1", server_->port()};
}

Result<void> FakeNameNode::Admit(const std::string& method, const wire::IpcCaller& caller) {
  if (method == "getHAServiceState") return {};
  const bool reads = method.starts_with("get");
  if (role == hadoop::ACTIVE) {
    if (!reads && in_safe_mode) return Fail(Code::kSafeMode, "in safe mode");
    if (!reads && method != "msync") ++state_id;
    return {};
  }
  if (role != hadoop::OBSERVER || !reads || !caller.state_id) {
    return Fail(Code::kStandby, "not the active");
  }
  if (observer_refusal != Code::kIo) return Fail(observer_refusal, "not here");
  return {};
}

std::vector<wire::IpcCaller> FakeNameNode::CallsOf(std::string_view method) {
  const std::scoped_lock lock(mutex_);
  std::vector<wire::IpcCaller> callers;
  for (const Seen& call : seen_) {
    if (call.method == method) callers.push_back(call.caller);
  }
  return callers;
}

void FakeNameNode::FallSilent() {
  const std::scoped_lock lock(mutex_);
  silent_ = true;
}

void FakeNameNode::Resume() {
  std::unique_lock lock(mutex_);
  silent_ = false;
  const auto kept = std::exchange(kept_, {});
  lock.unlock();
  for (const auto& serve : kept | std::views::reverse) serve();
}

FileSystem ConnectTo(const std::vector<Address>& namenodes, const Settings& settings) {
  Config config;
  std::string ids;
  for (const Address& address : namenodes) {
    const std::string id = fmt::format("nn{}", address.port);
    ids += id + ",";
    test::Must(config.Set("dfs.namenode.rpc-address.main." + id, address.ToString()));
  }
  test::Must(config.Set("dfs.ha.namenodes.main", ids));
  for (const auto& [key, value] : settings) test::Must(config.Set(key, value));
  return test::Must(FileSystem::Connect(config, {.uri = "hdfs://main"}));
}

}  // namespace weft::client
