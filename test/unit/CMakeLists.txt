# GoogleTest unit tests. A plain build needs neither this target nor GoogleTest.
find_package(GTest QUIET)
if(GTest_FOUND)
  file(GLOB unit_test_sources CONFIGURE_DEPENDS *.cpp)
  add_executable(tare-unit-tests ${unit_test_sources} "${PROJECT_SOURCE_DIR}/src/cli/without_clang.cpp")
  target_link_libraries(tare-unit-tests PRIVATE tare_core tare_static_llvm GTest::gtest_main)
endif()
