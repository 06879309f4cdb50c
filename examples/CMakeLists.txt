cmake_minimum_required(VERSION 3.25)
project(weft_examples LANGUAGES C CXX)

if(NOT TARGET weft::weft)
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(store_and_read store_and_read.cc)
target_link_libraries(store_and_read PRIVATE weft::weft)

add_executable(store_and_read_c store_and_read.c)
target_link_libraries(store_and_read_c PRIVATE weft::hdfs)
