#include "namenode/store/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <memory>

#include "common/bytes.h"
#include "namenode/store/keys.h"

namespace weft::namenode {

Result<std::string> Digest(const Rows& rows) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> sum(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  INVARIANT(EVP_DigestInit(sum.get(), EVP_sha256()) == 1, "OpenSSL has no SHA-256");
  std::string framed;
  RETURN_IF_ERROR(rows.Scan({}, {}, [&](std::string_view key, std::string_view row) {
    // Each NameNode groups these in its own way.
    if (!key.empty() && TableOf(key) == Table::kEvents) return Result<bool>(true);
    framed.clear();
    for (const std::string_view part : {key, row}) {
      AppendBigEndian(std::uint64_t{part.size()}, framed);
      framed += part;
    }
    EVP_DigestUpdate(sum.get(), framed.data(), framed.size());
    return Result<bool>(true);
  }));
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(sum.get(), AsMutableBytes(digest).data(), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace weft::namenode
