find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(unit_tests PRIVATE ${rowhaul_all_connectors} rowhaul_commands SQLite3::SQLite3
                                         GTest::gtest_main rapidcheck)
# The server's pure parts, without the layers that the rest of it needs.
foreach(file project/file/json_value project/schedule server/clock server/runs/cron
             server/runs/samples)
  target_sources(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/app/${file}.cpp)
endforeach()
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
# RapidCheck uses std::aligned_storage, which C++23 deprecates.
set_source_files_properties(support.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)

# To try other inputs, run bin/unit_tests itself: without RC_PARAMS it takes a new seed each time.
add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
