cmake_minimum_required(VERSION 3.25)
project(tare VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Page.cmake)
include(GNUInstallDirs)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
# GCC 12 reports a false overlap in std::string::insert.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Clang 19 finds a deprecated call inside libstdc++ 12's std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/(source/.*|cli/without_clang.cpp|cli/main.cpp)$")
add_library(tare_core STATIC ${core_sources} "${page_assets}")
target_include_directories(tare_core PUBLIC src)
target_link_libraries(tare_core PUBLIC tare_dependencies PRIVATE CLI11::CLI11)
set_source_files_properties(src/cli/parser.cpp PROPERTIES
  COMPILE_DEFINITIONS "TARE_VERSION=\"${PROJECT_VERSION}\""
  COMPILE_OPTIONS -O1)

add_executable(tare src/cli/main.cpp src/cli/without_clang.cpp)
target_link_libraries(tare PRIVATE tare_core tare_static_llvm)

# Loading Clang takes 30 ms, so the commands that read sources live in a second executable.
if(CLANG_LIBRARY AND CLANG_HEADERS)
  file(GLOB_RECURSE clang_sources CONFIGURE_DEPENDS src/source/*.cpp)
  add_executable(tare-clang src/cli/main.cpp ${clang_sources})
  target_link_libraries(tare-clang PRIVATE tare_core ${CLANG_LIBRARY} LLVM)
  target_compile_definitions(tare-clang PRIVATE
    "TARE_CLANG_RESOURCES=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
  # GCC finds null pointers in Clang's inline functions that cannot occur.
  target_compile_options(tare-clang PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
  install(TARGETS tare-clang)
else()
  message(STATUS "libclang-19-dev or libclang-cpp19-dev is missing: building without merge and fix")
endif()

include(cmake/Package.cmake)
add_subdirectory(test/fuzz EXCLUDE_FROM_ALL)
add_subdirectory(test/unit EXCLUDE_FROM_ALL)
