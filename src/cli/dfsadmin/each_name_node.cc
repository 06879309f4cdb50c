#include "cli/dfsadmin/each_name_node.h"

#include "common/site.h"
#include "wire/socket_address.h"

namespace weft::cli {

std::string JavaSocketAddress(const std::string& text) {
  const Result<Address> address = Address::Parse(text, kNameNodePort);
  if (!address) return text;
  const Result<wire::SocketAddress> resolved = wire::Resolve(*address);
  if (!resolved) return text;
  const Address numeric = resolved->Numeric();
  return fmt::format("{}/{}", numeric == *address ? "" : address->host, numeric.ToString());
}

Result<void> ForEachNameNode(
    Shell& shell, const std::function<Result<void>(const Admin&, const std::string& name)>& visit) {
  ASSIGN_OR_RETURN(const Location root, shell.Locate("/"));
  const std::vector<NameNodeAdmin> name_nodes = root.fs->AdminOfEachNameNode();
  if (name_nodes.size() == 1) return visit(root.fs->admin(), "");
  for (const auto& [address, admin] : name_nodes) {
    const Result<void> visited = visit(admin, JavaSocketAddress(address));
    if (!visited) shell.Report(visited.error().While(address));
  }
  return {};
}

}  // namespace weft::cli
