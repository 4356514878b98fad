cmake_minimum_required(VERSION 3.21)
project(plain_host LANGUAGES CXX)

# Left to itself, USD 25.05 wants the very patch release of Python that it was built with.
find_package(Python3 REQUIRED COMPONENTS Interpreter Development)
find_package(OpenGL REQUIRED)
find_package(pxr CONFIG REQUIRED)
add_executable(plain_host main.cpp)
target_compile_features(plain_host PRIVATE cxx_std_17)
# Only because USD itself is built with Python.
target_link_libraries(plain_host PRIVATE hd hio usdImaging Python3::Python)
