cmake_minimum_required(VERSION 3.21)
project(odd_host LANGUAGES CXX)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development)
find_package(OpenGL REQUIRED)
find_package(pxr CONFIG REQUIRED)
add_executable(odd_host main.cpp)
target_compile_features(odd_host PRIVATE cxx_std_17)
target_link_libraries(odd_host PRIVATE hd usdImaging Python3::Python)
