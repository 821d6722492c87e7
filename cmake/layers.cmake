# The folders within a layer that are not part of it.
set(rowhaul_inner_layers "io/http|pipeline/script|sql/store|connectors/[a-z]+")

# Makes src/<folder> a library, named rowhaul_<folder> with _ for /. Its headers are visible only to
# the libraries that link it, so an include that points the wrong way does not compile.
function(rowhaul_layer folder)
  string(REPLACE / _ name ${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/${folder}/*.?pp)
  list(FILTER files EXCLUDE REGEX /module/)
  if(NOT folder MATCHES "^(${rowhaul_inner_layers})$")
    list(FILTER files EXCLUDE REGEX "^(${rowhaul_inner_layers})/")
  endif()
  set(visible ${PROJECT_BINARY_DIR}/layers/${name})
  file(REMOVE_RECURSE ${visible})
  add_library(rowhaul_${name} STATIC)
  foreach(file IN LISTS files)
    if(file MATCHES "cpp$")
      target_sources(rowhaul_${name} PRIVATE src/${file})
    else()
      cmake_path(GET file PARENT_PATH parent)
      file(MAKE_DIRECTORY ${visible}/${parent})
      file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${file} ${visible}/${file} SYMBOLIC)
    endif()
  endforeach()
  target_include_directories(rowhaul_${name} PUBLIC
                             "$<BUILD_INTERFACE:${visible};${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(rowhaul_${name} ${ARGN})
  if(folder STREQUAL app/library OR NOT folder MATCHES "^app/")
    install(TARGETS rowhaul_${name} EXPORT rowhaul ARCHIVE DESTINATION lib/rowhaul)
  endif()
endfunction()

# A layer in src/connectors, which the registry gets to see.
macro(rowhaul_connector folder)
  rowhaul_layer(connectors/${folder} ${ARGN})
  list(APPEND rowhaul_all_connectors rowhaul_connectors_${folder})
endmacro()

# Makes src/<folder> the shared object that alone links a heavy library. The program loads it, from
# its run path, when a run needs it.
function(rowhaul_module name folder library)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  add_library(rowhaul_${name} MODULE ${sources})
  target_include_directories(rowhaul_${name} PRIVATE src)
  target_link_libraries(rowhaul_${name} PRIVATE ${library})
  set_target_properties(rowhaul_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS rowhaul_${name} LIBRARY DESTINATION lib COMPONENT program)
  add_dependencies(rowhaul rowhaul_${name})
  set(rowhaul_modules ${rowhaul_modules} rowhaul_${name} PARENT_SCOPE)
endfunction()
