#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "balancer/disks/plan.h"

namespace weft::balancer {

namespace json = boost::json;

inline Result<json::value> ParseJson(std::string_view text) {
  boost::system::error_code failure;
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // A directory's name may be any bytes.
  json::value value = json::parse(text, failure, {}, options);
  if (failure) return Fail(Code::kInvalidArgument, "it is not JSON ({})", failure.message());
  return value;
}

/// Reads the fields of a JSON object. One that is absent or null is empty or zero, since Hadoop
/// leaves such values out. The first of a wrong kind is noted in the `outcome` given.
class JsonFields {
 public:
  JsonFields(const json::value* value, std::string_view name, Result<void>& outcome)
      : object_(value != nullptr ? value->if_object() : nullptr), outcome_(outcome) {
    if (object_ == nullptr) Reject(name, "an object");
  }

  JsonFields Object(std::string_view name) const { return {Find(name), name, outcome_}; }

  const json::array& Array(std::string_view name) const {
    static const json::array none;
    const json::value* value = Find(name);
    if (value != nullptr && value->is_array()) return value->get_array();
    Reject(name, "an array");
    return none;
  }

  std::string Text(std::string_view name) const {
    const json::value* value = Find(name);
    if (value == nullptr) return {};
    if (value->is_string()) return std::string(value->get_string());
    Reject(name, "a string");
    return {};
  }

  /// Up to the largest of Java's longs.
  std::uint64_t Count(std::string_view name) const {
    const json::value* value = Find(name);
    if (value == nullptr) return 0;
    if (value->is_int64() && value->get_int64() >= 0) return value->get_int64();
    Reject(name, "a whole number that is not negative");
    return 0;
  }

  /// Hadoop's steps and work items name them alike.
  StepLimits Limits() const {
    return {.mib_per_second = Count("bandwidth"),
            .max_errors = Count("maxDiskErrors"),
            .tolerance_percent = Count("tolerancePercent")};
  }

 private:
  const json::value* Find(std::string_view name) const {
    const json::value* value = object_ != nullptr ? object_->if_contains(name) : nullptr;
    return value != nullptr && !value->is_null() ? value : nullptr;
  }

  void Reject(std::string_view name, std::string_view wanted) const {
    if (outcome_) outcome_ = Fail(Code::kInvalidArgument, "{} must be {}", name, wanted);
  }

  const json::object* object_;
  Result<void>& outcome_;
};

inline void PutUnlessZero(std::string_view name, std::uint64_t count, json::object& into) {
  if (count != 0) into[name] = count;
}

inline void PutLimits(const StepLimits& limits, json::object& into) {
  PutUnlessZero("maxDiskErrors", limits.max_errors, into);
  PutUnlessZero("tolerancePercent", limits.tolerance_percent, into);
  PutUnlessZero("bandwidth", limits.mib_per_second, into);
}

}  // namespace weft::balancer
