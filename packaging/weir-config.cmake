# The package that CMakeLists.txt installs. Meson's is made from weir-config.cmake.in.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/weir-targets.cmake")
