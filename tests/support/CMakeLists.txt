weft_library(weft_test_support HEADERS test WITHOUT power USES weft_common GTest::gmock)
target_include_directories(weft_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
