#include "namenode/browse/service.h"

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "common/pace.h"
#include "common/text.h"
#include "daemon/json_text.h"
#include "daemon/web_user.h"
#include "namenode/browse/describe.h"
#include "namenode/fsck/errand.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"

namespace weft::namenode::browse {
namespace {

struct BrowseQuery {
  std::string path;
  std::string from;
  std::uint64_t first = 0;
  bool only_unhealthy = false;
};

Result<BrowseQuery> ParseBrowseQuery(const wire::HttpTarget& target) {
  const auto value_of = [&target](std::string_view key, const std::string& otherwise) {
    const auto found = target.query.find(key);
    return found == target.query.end() ? otherwise : found->second;
  };
  const std::string first = value_of("first", "0");
  const auto index = ParseInteger<std::uint64_t>(first);
  if (!index) return Fail(Code::kInvalidArgument, "first={} is not the index of a block", first);
  return BrowseQuery{.path = value_of("path", "/"),
                     .from = value_of("from", ""),
                     .first = *index,
                     .only_unhealthy = value_of("unhealthy", "") == "true"};
}

Result<boost::json::object> AnswerBrowseQuery(View& view, const BrowseQuery& query) {
  ASSIGN_OR_RETURN(const Path path, ResolveExisting(view, query.path));
  ASSIGN_OR_RETURN(boost::json::object answer,
                   path.last().is_directory()
                       ? DescribeChildren(view, path, query.from)
                       : DescribeBlocks(view, path, query.first, query.only_unhealthy));
  ASSIGN_OR_RETURN(answer["status"], DescribeEntry(view, path.last(), PolicyIdOf(path)));
  answer["user"] = view.caller().user;
  return answer;
}

}  // namespace

HttpRoute Route(const Config& config, Namespace& names, const Auditor& auditor) {
  const auto serve = [user = StaticWebUser(config), &names, auditor](
                         const HttpRequest& request, HttpResponse& response) -> Result<void> {
    ASSIGN_OR_RETURN(const BrowseQuery query, ParseBrowseQuery(request.target));
    GiveWayToCalls();
    const fsck::Errand errand(names, names.users().Identify(user, request.peer_ip),
                              [&response] { return response.CheckWanted(); });
    boost::json::value answer;
    const Result<void> read = errand.Read([&](View& view) -> Result<void> {
      ASSIGN_OR_RETURN(answer, AnswerBrowseQuery(view, query));
      return {};
    });
    if (read || read.error().code() == Code::kPermissionDenied) {
      auditor.Record({.allowed = read.ok(),
                      .user = user,
                      .ip = request.peer_ip,
                      .command = "listStatus",
                      .source = query.path});
    }
    RETURN_IF_ERROR(read);
    return response.Write(JsonText(answer));
  };
  return {.path = "/browse", .content_type = "application/json; charset=utf-8", .serve = serve};
}

}  // namespace weft::namenode::browse
