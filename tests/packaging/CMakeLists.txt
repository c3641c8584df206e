# A user's CMake project. `tools/check tarball` copies it out and adds the README's program.
cmake_minimum_required(VERSION 3.19)
project(consumer C CXX)

# A release stands in for neither a later one, nor one with another soname.
foreach(other 0.2 0.4 0.1...<0.3 0.4...0.9)
  find_package(weir ${other} QUIET)
  if(weir_FOUND)
    message(FATAL_ERROR "weir ${weir_VERSION} passed for ${other}")
  endif()
endforeach()

function(expect_refusal_of_pointers size)
  set(CMAKE_SIZEOF_VOID_P ${size})
  find_package(weir QUIET)
  if(weir_FOUND)
    message(FATAL_ERROR "weir passed for pointers of ${size} bytes")
  endif()
endfunction()
expect_refusal_of_pointers(2)

find_package(weir 0.1...<0.9 REQUIRED)
find_package(weir 0.3 REQUIRED)
add_executable(shared program.c)
target_link_libraries(shared PRIVATE weir::weir)
if(NOT TARGET weir::static) # an install by CMake has one library
  return()
endif()
add_executable(static program.c)
target_link_libraries(static PRIVATE weir::static)
add_executable(cpp program.cpp)
target_compile_features(cpp PRIVATE cxx_std_17)
target_link_libraries(cpp PRIVATE weir::static)
