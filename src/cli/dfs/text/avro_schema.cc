#include "cli/dfs/text/avro_schema.h"

#include <array>
#include <boost/json/parse.hpp>
#include <map>
#include <utility>

#include "common/bytes.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMaxAvroSchemaBytes = 16 * kMiB;
// Each type holds a copy of its namespace.
constexpr std::size_t kMaxAvroNameBytes = 1024;

constexpr auto kAvroKinds = std::to_array<std::pair<std::string_view, AvroType::Kind>>({
    {"null", AvroType::Kind::kNull},
    {"boolean", AvroType::Kind::kBoolean},
    {"int", AvroType::Kind::kInteger},
    {"long", AvroType::Kind::kInteger},
    {"float", AvroType::Kind::kFloat},
    {"double", AvroType::Kind::kDouble},
    {"bytes", AvroType::Kind::kBytes},
    {"string", AvroType::Kind::kString},
    {"fixed", AvroType::Kind::kFixed},
    {"enum", AvroType::Kind::kEnum},
    {"array", AvroType::Kind::kArray},
    {"map", AvroType::Kind::kMap},
    {"record", AvroType::Kind::kRecord},
    {"error", AvroType::Kind::kRecord},
});

/// Null if there is none.
const boost::json::value& AvroMember(const boost::json::value& json, std::string_view key) {
  static const boost::json::value absent;
  const auto* found = json.is_object() ? json.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : absent;
}

Result<std::string> AvroName(const boost::json::value& json) {
  if (json.is_string() && json.get_string().size() <= kMaxAvroNameBytes) {
    return std::string(json.get_string().subview());
  }
  return Fail(Code::kInvalidArgument, "A name or type is missing, or has over {} bytes",
              kMaxAvroNameBytes);
}

std::string InAvroNamespace(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
}

/// Each `space` is the namespace that encloses a definition.
class AvroSchemaParser {
 public:
  explicit AvroSchemaParser(AvroSchema& types) : types_(types) {}

  Result<const AvroType*> Parse(const boost::json::value& json, const std::string& space) {
    if (json.is_array()) {
      AvroType& type = types_.emplace_back(AvroType{.kind = Kind::kUnion, .name = "union"});
      for (const auto& branch : json.get_array()) RETURN_IF_ERROR(AddPart(branch, space, type));
      return &type;
    }
    ASSIGN_OR_RETURN(const std::string name,
                     AvroName(json.is_object() ? AvroMember(json, "type") : json));
    for (const auto& [known, kind] : kAvroKinds) {
      if (known != name) continue;
      AvroType& type = types_.emplace_back(AvroType{.kind = kind, .name = name});
      RETURN_IF_ERROR(Define(json, space, type));
      return &type;
    }
    for (const std::string& candidate : {InAvroNamespace(name, space), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
    }
    return Fail(Code::kInvalidArgument, "The type {} is not defined", name);
  }

 private:
  using Kind = AvroType::Kind;

  Result<void> AddPart(const boost::json::value& json, const std::string& space, AvroType& whole) {
    ASSIGN_OR_RETURN(const AvroType* part, Parse(json, space));
    whole.parts.push_back(part);
    return {};
  }

  Result<void> Define(const boost::json::value& json, const std::string& space, AvroType& type) {
    switch (type.kind) {
      case Kind::kArray:
        return AddPart(AvroMember(json, "items"), space, type);
      case Kind::kMap:
        return AddPart(AvroMember(json, "values"), space, type);
      case Kind::kFixed: {
        const std::int64_t* size = AvroMember(json, "size").if_int64();
        if (size == nullptr) return Error(Code::kInvalidArgument, "A fixed type has no size");
        type.fixed_bytes = *size;
        return Name(json, space, type);
      }
      case Kind::kEnum:
      case Kind::kRecord:
        RETURN_IF_ERROR(Name(json, space, type));
        return AddLabels(json, type);
      default:
        return {};
    }
  }

  Result<void> Name(const boost::json::value& json, std::string space, AvroType& type) {
    ASSIGN_OR_RETURN(const std::string name, AvroName(AvroMember(json, "name")));
    if (const auto& own = AvroMember(json, "namespace"); !own.is_null()) {
      ASSIGN_OR_RETURN(space, AvroName(own));
    }
    type.name = InAvroNamespace(name, space);
    named_.emplace(type.name, &type);
    return {};
  }

  Result<void> AddLabels(const boost::json::value& json, AvroType& type) {
    const bool is_record = type.kind == Kind::kRecord;
    const char* key = is_record ? "fields" : "symbols";
    const boost::json::array* list = AvroMember(json, key).if_array();
    if (list == nullptr) return Fail(Code::kInvalidArgument, "{} has no {}", type.name, key);
    const std::size_t dot = type.name.rfind('.');
    const std::string space = dot == std::string::npos ? "" : type.name.substr(0, dot);
    for (const boost::json::value& member : *list) {
      ASSIGN_OR_RETURN(std::string label,
                       AvroName(is_record ? AvroMember(member, "name") : member));
      type.labels.push_back(std::move(label));
      if (is_record) RETURN_IF_ERROR(AddPart(AvroMember(member, "type"), space, type));
    }
    return {};
  }

  AvroSchema& types_;
  std::map<std::string, const AvroType*> named_;
};

}  // namespace

Result<AvroSchema> ParseAvroSchema(std::string_view json) {
  if (json.size() > kMaxAvroSchemaBytes) {
    return Fail(Code::kInvalidArgument, "It has over {} bytes", kMaxAvroSchemaBytes);
  }
  boost::json::parse_options options;
  options.max_depth = kMaxAvroDepth;
  options.allow_comments = true;
  boost::json::error_code error;
  const boost::json::value tree = boost::json::parse(json, error, {}, options);
  if (error) return Error(Code::kInvalidArgument, error.message());
  AvroSchema types;
  RETURN_IF_ERROR(AvroSchemaParser(types).Parse(tree, ""));
  return types;
}

}  // namespace weft::cli
