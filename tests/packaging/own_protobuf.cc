// Stores a message of the system's protobuf through libweft, and reads it back through libhdfs.

#include <google/protobuf/descriptor.pb.h>
#include <hdfs.h>
#include <weft/file_system.h>

#include <cstdio>

int main() {
  google::protobuf::FileDescriptorProto sent;
  sent.set_name("owner.proto");
  const auto fs = weft::FileSystem::Connect(*weft::Config::FromEnvironment());
  const auto out = *fs->Create("/own-protobuf");
  if (!out->Write(sent.SerializeAsString()) || !out->Close()) return 1;

  hdfsFS c = hdfsConnect("default", 0);
  hdfsFile in = hdfsOpenFile(c, "/own-protobuf", O_RDONLY, 0, 0, 0);
  std::string bytes(100, '\0');
  google::protobuf::FileDescriptorProto received;
  if (!received.ParseFromArray(bytes.data(), hdfsRead(c, in, bytes.data(), 100))) return 1;
  std::printf("%s %s\n", sent.name().c_str(), received.name().c_str());
  return hdfsCloseFile(c, in) + hdfsDisconnect(c);
}
