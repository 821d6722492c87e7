# What `cmake --install` installs besides the C++ library. docs/install.md lists the components.
option(ROWHAUL_BUNDLE "Install the toolchain's shared libraries with the program" OFF)

set(shared_data share)
set(notices [[$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/rowhaul/licenses]])
if(SKBUILD)
  set(shared_data ${SKBUILD_DATA_DIR}/share)
  set(notices ${SKBUILD_METADATA_DIR}/licenses/third-party)
  # The wheel's command.
  add_executable(rowhaul_launcher package/launcher.cpp)
  target_compile_definitions(rowhaul_launcher PRIVATE ROWHAUL_VERSION="${PROJECT_VERSION}")
  target_link_options(rowhaul_launcher PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  install(PROGRAMS $<TARGET_FILE:rowhaul_launcher> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME rowhaul
          COMPONENT python)
  # The compiler adds the toolchain as a run path.
  add_custom_command(TARGET rowhaul_launcher POST_BUILD VERBATIM
                     COMMAND ${CMAKE_STRIP} $<TARGET_FILE:rowhaul_launcher>
                     COMMAND patchelf --remove-rpath $<TARGET_FILE:rowhaul_launcher>)
else()
  install(FILES LICENSE DESTINATION share/doc/rowhaul COMPONENT program)
endif()

set_target_properties(rowhaul PROPERTIES INSTALL_RPATH "$ORIGIN/../lib"
                                         INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS rowhaul RUNTIME DESTINATION bin COMPONENT program)

# The program writes its own completions.
function(install_completions shell folder name)
  set(file ${PROJECT_BINARY_DIR}/completions.${shell})
  add_custom_command(TARGET rowhaul POST_BUILD BYPRODUCTS ${file} VERBATIM
                     COMMAND rowhaul completions ${shell} > ${file})
  install(FILES ${file} DESTINATION ${shared_data}/${folder} RENAME ${name} COMPONENT program)
endfunction()
install_completions(bash bash-completion/completions rowhaul)
install_completions(zsh zsh/site-functions _rowhaul)
install_completions(fish fish/vendor_completions.d rowhaul.fish)

# Only on request, and with the package's own folder as the prefix.
if(ROWHAUL_PYTHON)
  # Its run path finds the modules from lib/python3.N/site-packages/rowhaul.
  set_target_properties(rowhaul_python PROPERTIES INSTALL_RPATH "$ORIGIN/../../.."
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS rowhaul_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
  install(DIRECTORY python/rowhaul/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
          PATTERN __pycache__ EXCLUDE)
endif()

if(ROWHAUL_BUNDLE)
  find_program(TOOLCHAIN_PYTHON python REQUIRED)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
                  \"${TOOLCHAIN_PYTHON}\" -B -E \"${PROJECT_SOURCE_DIR}/package/bundle.py\"
                  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" \"${notices}\")"
          COMPONENT bundle)
endif()
