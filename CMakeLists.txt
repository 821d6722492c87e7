cmake_minimum_required(VERSION 3.28)
project(rowhaul VERSION 0.3.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The layers are also linked into shared objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A layer compiles six times as fast as one file, so the names that its files keep to themselves
# must differ.
option(CMAKE_UNITY_BUILD "Compile each layer as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
option(ROWHAUL_UNIT_TESTS "Configure the unit tests" OFF)
option(ROWHAUL_PYTHON "Build the Python module" OFF)

include(cmake/dependencies.cmake)
find_package(CLI11 REQUIRED)
find_package(Parquet REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT_LIBRARY aws-crt-cpp REQUIRED)
find_library(AZURE_CORE_LIBRARY azure-core REQUIRED)
find_library(AZURE_IDENTITY_LIBRARY azure-identity REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_path(QUICKJS_INCLUDE_DIR quickjs/quickjs.h REQUIRED)

add_compile_options(-fno-plt -Wall -Wextra -Wshadow -Wno-missing-field-initializers)

include(cmake/layers.cmake)

rowhaul_layer(base PUBLIC Threads::Threads PkgConfig::xxHash PRIVATE ${CMAKE_DL_LIBS})
rowhaul_layer(data PUBLIC rowhaul_base PRIVATE nlohmann_json::nlohmann_json)
rowhaul_layer(api PUBLIC rowhaul_data)
rowhaul_layer(io/http PUBLIC rowhaul_api PRIVATE CURL::libcurl OpenSSL::SSL)
rowhaul_layer(io PUBLIC rowhaul_io_http nlohmann_json::nlohmann_json
              PRIVATE ZLIB::ZLIB PkgConfig::Zstd Iconv::Iconv PkgConfig::Zip PkgConfig::Expat
                      OpenSSL::Crypto)
rowhaul_layer(formats PUBLIC rowhaul_io PRIVATE PkgConfig::Expat)
rowhaul_layer(plan PUBLIC rowhaul_api)
rowhaul_layer(pipeline/script PUBLIC rowhaul_api PRIVATE ${QUICKJS_LIBRARY} m)
target_include_directories(rowhaul_pipeline_script SYSTEM PRIVATE ${QUICKJS_INCLUDE_DIR})
rowhaul_layer(pipeline PUBLIC rowhaul_plan nlohmann_json::nlohmann_json
              PRIVATE rowhaul_pipeline_script)
rowhaul_layer(sql PUBLIC rowhaul_pipeline rowhaul_io)
rowhaul_layer(lake PUBLIC rowhaul_pipeline rowhaul_formats)

rowhaul_connector(clickhouse PUBLIC rowhaul_sql rowhaul_lake)
rowhaul_connector(duckdb PUBLIC rowhaul_sql)
rowhaul_connector(files PUBLIC rowhaul_lake)
rowhaul_connector(http PUBLIC rowhaul_pipeline rowhaul_formats rowhaul_io_http)
rowhaul_connector(iceberg PUBLIC rowhaul_lake PRIVATE ZLIB::ZLIB PkgConfig::Zstd)
rowhaul_connector(mysql PUBLIC rowhaul_sql
                  PRIVATE PkgConfig::MariaDB OpenSSL::SSL ZLIB::ZLIB PkgConfig::Zstd)
rowhaul_connector(odbc PUBLIC rowhaul_sql PRIVATE PkgConfig::ODBC)
# The dialects give their parts the same names.
foreach(dialect informix mysql oracle postgres sql_server sqlite)
  set_source_files_properties(src/connectors/odbc/dialects/${dialect}.cpp
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
rowhaul_connector(postgres PUBLIC rowhaul_sql PRIVATE PostgreSQL::PostgreSQL)
rowhaul_connector(sqlite PUBLIC rowhaul_sql PRIVATE SQLite3::SQLite3)

# These two keep `sql` to themselves, so no layer below this line can write SQL.
rowhaul_layer(connectors PUBLIC rowhaul_pipeline PRIVATE ${rowhaul_all_connectors})
rowhaul_layer(sql/store PUBLIC rowhaul_pipeline PRIVATE rowhaul_connectors_sqlite SQLite3::SQLite3)
rowhaul_layer(commands PUBLIC rowhaul_connectors rowhaul_formats rowhaul_sql_store)

rowhaul_layer(app/library PUBLIC rowhaul_commands)
rowhaul_layer(app/options PUBLIC rowhaul_connectors PRIVATE PkgConfig::YAML)
rowhaul_layer(app/project PUBLIC rowhaul_commands rowhaul_app_options PRIVATE rowhaul_io_http)
add_subdirectory(web)
rowhaul_layer(app/server PUBLIC rowhaul_app_project
              PRIVATE rowhaul_dashboard rowhaul_io_http OpenSSL::SSL)
target_include_directories(rowhaul_app_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
set_source_files_properties(src/app/server/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/app/server/openapi.json)
file(READ src/app/server/openapi.json openapi_document)
configure_file(src/app/server/built_in.hpp.in generated/app/server/built_in.hpp @ONLY)
target_include_directories(rowhaul_app_server PRIVATE ${PROJECT_BINARY_DIR}/generated)
rowhaul_layer(app/cli PUBLIC rowhaul_app_server PRIVATE CLI11::CLI11)
set_source_files_properties(src/app/cli/command_line.cpp
                            PROPERTIES COMPILE_DEFINITIONS ROWHAUL_VERSION="${PROJECT_VERSION}"
                                       SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(rowhaul src/app/main.cpp)
target_link_libraries(rowhaul PRIVATE rowhaul_app_cli)

set_target_properties(rowhaul PROPERTIES BUILD_RPATH "$ORIGIN/../lib")
rowhaul_module(arrow formats/arrow/module Parquet::parquet_shared)
rowhaul_module(cloud io/storage/module "${AWS_CORE_LIBRARY};${AWS_CRT_LIBRARY};${AZURE_IDENTITY_LIBRARY};${AZURE_CORE_LIBRARY}")
rowhaul_module(duckdb connectors/duckdb/module ${DUCKDB_LIBRARY})

# The library: rowhaul::rowhaul, from find_package(rowhaul). Its run path finds the modules.
add_library(rowhaul_library INTERFACE)
target_link_libraries(rowhaul_library INTERFACE rowhaul_app_library)
target_compile_features(rowhaul_library INTERFACE cxx_std_23)
target_link_options(rowhaul_library INTERFACE "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/lib>")
set_target_properties(rowhaul_library PROPERTIES EXPORT_NAME rowhaul)
install(TARGETS rowhaul_library EXPORT rowhaul INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT rowhaul NAMESPACE rowhaul:: FILE targets.cmake DESTINATION lib/cmake/rowhaul)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(rowhaul-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/rowhaul-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/rowhaul-config-version.cmake DESTINATION lib/cmake/rowhaul)

if(ROWHAUL_PYTHON)
  rowhaul_layer(app/hosting PUBLIC rowhaul_app_cli
                PRIVATE rowhaul_connectors_files SQLite3::SQLite3)
  add_subdirectory(src/app/python)
endif()

include(cmake/install.cmake)

if(ROWHAUL_UNIT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
