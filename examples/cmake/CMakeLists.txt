# Builds an example against an installed Runnel:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(signature C)

find_package(tensorflow 2 REQUIRED)
add_executable(signature ../signature.c)
target_link_libraries(signature PRIVATE tensorflow::tensorflow)
