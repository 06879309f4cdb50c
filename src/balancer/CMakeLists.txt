weft_library(weft_balancer USES weft_common OpenSSL::Crypto)
