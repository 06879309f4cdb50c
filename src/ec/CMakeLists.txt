weft_library(weft_ec USES weft_common PkgConfig::ISAL OpenSSL::Crypto)
