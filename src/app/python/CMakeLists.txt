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
target_link_libraries(rowhaul_python PRIVATE rowhaul_app_hosting)
target_compile_definitions(rowhaul_python PRIVATE ROWHAUL_VERSION="${PROJECT_VERSION}")

# The wheel has a second file for Python 3.11, which prefers it for its suffix.
# nanobind_add_module() knows only one Python.
if(SKBUILD)
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind)
  add_library(rowhaul_python311 MODULE module.cpp ${nanobind}/src/nb_combined.cpp)
  target_include_directories(rowhaul_python311 SYSTEM PRIVATE ${PYTHON311_PREFIX}/include/python3.11
                             ${nanobind}/include ${nanobind}/ext/robin_map/include)
  target_compile_definitions(rowhaul_python311 PRIVATE NB_DOMAIN=rowhaul NB_COMPACT_ASSERTIONS
                                                       ROWHAUL_VERSION="${PROJECT_VERSION}")
  target_compile_options(rowhaul_python311 PRIVATE -Os -fno-strict-aliasing -w)
  target_link_libraries(rowhaul_python311 PRIVATE rowhaul_app_hosting)
  set_target_properties(rowhaul_python311 PROPERTIES PREFIX "" OUTPUT_NAME _native
                        SUFFIX .cpython-311-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.so)
  install(TARGETS rowhaul_python311 LIBRARY DESTINATION . COMPONENT python)
endif()

set(package ${PROJECT_BINARY_DIR}/python/rowhaul)
# Its run path finds the modules.
set_target_properties(rowhaul_python PROPERTIES OUTPUT_NAME _native BUILD_RPATH "$ORIGIN/../../lib"
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(rowhaul_python ${rowhaul_modules})

file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/rowhaul/*.*)
foreach(source IN LISTS package_files)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
