cmake_minimum_required(VERSION 3.20)
project(consumer C)

find_package(ckgen 0.1 REQUIRED)
ckgen_add_library(gemms CONFIG llama.ini)

# For a GPU, link hip::host in place of ckgen::cksim.
add_executable(app main.c)
target_link_libraries(app PRIVATE gemms ckgen::cksim)
