# The libraries that tare uses.
# They are linked statically where Debian allows, since shared libLLVM alone takes 20 ms to load.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_library(ISAL_LIBRARY NAMES libisal.a isal REQUIRED)
find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_library(LZMA_LIBRARY NAMES liblzma.a lzma REQUIRED)
find_library(RE2_LIBRARY NAMES libre2.a re2 REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
find_path(CLANG_HEADERS clang/Lex/Lexer.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)

add_library(tare_dependencies INTERFACE)
target_include_directories(tare_dependencies SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tare_dependencies INTERFACE
  ${ISAL_LIBRARY} ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY} ${LZMA_LIBRARY} ${RE2_LIBRARY}
  ${ZYDIS_LIBRARY} fmt::fmt Threads::Threads)

add_library(tare_static_llvm INTERFACE)
target_link_libraries(tare_static_llvm INTERFACE LLVMObject LLVMBinaryFormat LLVMDemangle LLVMSupport)
