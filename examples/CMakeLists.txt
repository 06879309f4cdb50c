cmake_minimum_required(VERSION 3.25)
project(weft_examples LANGUAGES CXX)

if(NOT TARGET weft::weft)
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(store_and_read store_and_read.cc)
target_link_libraries(store_and_read PRIVATE weft::weft)
