# All that a user's project needs.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(reel 0.1 REQUIRED)
add_executable(front_page ../../../examples/front_page.cpp)
target_link_libraries(front_page PRIVATE reel::reel)
