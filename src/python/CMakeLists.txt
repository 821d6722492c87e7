# rowhaul._native, and with it an importable package in python/ of the build folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one file serves all versions.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
nanobind_add_module(rowhaul_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN rowhaul module.cpp)
target_link_libraries(rowhaul_python PRIVATE rowhaul_hosting)
target_compile_definitions(rowhaul_python PRIVATE ROWHAUL_VERSION="${PROJECT_VERSION}")

set(package ${PROJECT_BINARY_DIR}/python/rowhaul)
# Its run path finds the Arrow module.
set_target_properties(rowhaul_python PROPERTIES OUTPUT_NAME _native BUILD_RPATH "$ORIGIN/../../lib"
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(rowhaul_python rowhaul_arrow)

file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/rowhaul/*.*)
foreach(source IN LISTS package_files)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
