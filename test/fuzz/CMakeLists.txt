# libFuzzer targets, for the fuzz preset.
add_library(fuzzing OBJECT fuzzing.cpp)
target_link_libraries(fuzzing PUBLIC tare_core tare_static_llvm)
target_link_options(fuzzing PUBLIC -fsanitize=fuzzer)
foreach(target binary dwarf recording snapshot text)
  add_executable(fuzz-${target} ${target}.cpp)
  target_link_libraries(fuzz-${target} PRIVATE fuzzing)
endforeach()
