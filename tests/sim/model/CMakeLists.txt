# Optimised, unlike other test code, since every seed spends its time here.
weft_library(weft_sim USES weft_quorum)
target_include_directories(weft_sim PUBLIC ${PROJECT_SOURCE_DIR}/tests)

weft_executable(simulate DIRECTORY tests SOURCES main.cc USES weft_sim)
