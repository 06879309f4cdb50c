#include "wire/ipc.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

namespace weft::wire {
namespace {

using google::protobuf::MessageLite;

constexpr std::string_view kIoException = "java.io.IOException";

// The first row of a Code is what servers send; the rest are only recognised.
constexpr auto kExceptions = std::to_array<std::pair<Code, std::string_view>>({
    {Code::kIo, kIoException},
    {Code::kInvalidArgument, "org.apache.hadoop.HadoopIllegalArgumentException"},
    {Code::kInvalidArgument, "java.lang.IllegalArgumentException"},
    {Code::kInvalidPath, "org.apache.hadoop.fs.InvalidPathException"},
    {Code::kNotFound, "java.io.FileNotFoundException"},
    {Code::kAlreadyExists, "org.apache.hadoop.fs.FileAlreadyExistsException"},
    {Code::kNotDirectory, "org.apache.hadoop.fs.ParentNotDirectoryException"},
    {Code::kNotEmpty, "org.apache.hadoop.fs.PathIsNotEmptyDirectoryException"},
    {Code::kPermissionDenied, "org.apache.hadoop.security.AccessControlException"},
    {Code::kAlreadyBeingCreated, "org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException"},
    {Code::kRecoveryInProgress, "org.apache.hadoop.hdfs.protocol.RecoveryInProgressException"},
    {Code::kLeaseExpired, "org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException"},
    {Code::kNotReplicatedYet, "org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException"},
    {Code::kSafeMode, "org.apache.hadoop.hdfs.server.namenode.SafeModeException"},
    {Code::kStandby, "org.apache.hadoop.ipc.StandbyException"},
    {Code::kRetryOnActive, "org.apache.hadoop.ipc.ObserverRetryOnActiveException"},
    {Code::kRetryLater, "org.apache.hadoop.ipc.RetriableException"},
    {Code::kNoSuchMethod, "org.apache.hadoop.ipc.RpcNoSuchMethodException"},
    {Code::kUnsupported, "java.lang.UnsupportedOperationException"},
    {Code::kReplicaNotFound, "org.apache.hadoop.hdfs.server.datanode.ReplicaNotFoundException"},
    {Code::kNoEcPolicySet, "org.apache.hadoop.hdfs.protocol.NoECPolicySetException"},
    {Code::kProtocol, "org.apache.hadoop.ipc.RpcServerException"},
    {Code::kInvalidAcl, "org.apache.hadoop.hdfs.protocol.AclException"},
    {Code::kNoSuchAttribute, "org.apache.hadoop.hdfs.protocol.XAttrNotFoundException"},
    {Code::kNameQuota, "org.apache.hadoop.hdfs.protocol.NSQuotaExceededException"},
    {Code::kSpaceQuota, "org.apache.hadoop.hdfs.protocol.DSQuotaExceededException"},
    {Code::kTypeQuota, "org.apache.hadoop.hdfs.protocol.QuotaByStorageTypeExceededException"},
    {Code::kSnapshot, "org.apache.hadoop.hdfs.protocol.SnapshotException"},
    {Code::kReadOnly, "org.apache.hadoop.hdfs.protocol.SnapshotAccessControlException"},
    {Code::kNotAuthorized, "org.apache.hadoop.security.authorize.AuthorizationException"},
    {Code::kIsFile, "org.apache.hadoop.fs.PathIsNotDirectoryException"},
    {Code::kNameTooLong,
     "org.apache.hadoop.hdfs.protocol.FSLimitException$PathComponentTooLongException"},
    {Code::kDirectoryFull,
     "org.apache.hadoop.hdfs.protocol.FSLimitException$MaxDirectoryItemsExceededException"},
    // A client takes it for the earlier row's Code.
    {Code::kPrecondition, "java.lang.IllegalArgumentException"},
});

}  // namespace

void AppendDelimited(const MessageLite& message, std::string& to) {
  using google::protobuf::io::CodedOutputStream;
  const std::size_t size = message.ByteSizeLong();
  const std::size_t start = to.size();
  to.resize(start + CodedOutputStream::VarintSize64(size) + size);
  std::uint8_t* const at = AsMutableBytes(to).subspan(start).data();
  message.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint64ToArray(size, at));
}

Result<void> ParseMessage(std::string_view bytes, MessageLite& message) {
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return Fail(Code::kProtocol, "malformed {} message", message.GetTypeName());
  }
  if (!message.IsInitialized()) {
    return Fail(Code::kProtocol, "a {} message lacks a required field", message.GetTypeName());
  }
  return {};
}

Result<void> TakeDelimited(std::string_view& bytes, MessageLite& message) {
  google::protobuf::io::CodedInputStream stream(AsBytes(bytes).data(),
                                                static_cast<int>(bytes.size()));
  std::uint64_t size = 0;
  const bool has_size = stream.ReadVarint64(&size);
  bytes.remove_prefix(stream.CurrentPosition());
  if (!has_size || size > bytes.size()) {
    return Fail(Code::kProtocol, "truncated {} message", message.GetTypeName());
  }
  const std::string_view body = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return ParseMessage(body, message);
}

void AppendFrame(std::initializer_list<const MessageLite*> messages, std::string& to) {
  const std::size_t start = to.size();
  to.append(sizeof(std::uint32_t), '\0');
  for (const MessageLite* message : messages) AppendDelimited(*message, to);
  StoreBigEndian(static_cast<std::uint32_t>(to.size() - start - sizeof(std::uint32_t)),
                 AsMutableBytes(to).subspan(start).data());
}

std::string Frame(std::initializer_list<const MessageLite*> messages) {
  std::string frame;
  AppendFrame(messages, frame);
  return frame;
}

std::string_view ExceptionClassOf(Code code) {
  for (const auto& [known, java_class] : kExceptions) {
    if (known == code) return java_class;
  }
  return kIoException;
}

Code CodeOfException(std::string_view java_class) {
  for (const auto& [code, known] : kExceptions) {
    if (known == java_class) return code;
  }
  return Code::kIo;
}

}  // namespace weft::wire
