# Writes OUTPUT, a C++ file that defines server::dashboard_assets() as the contents of FILES.
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.svg "image/svg+xml")

foreach(file IN LISTS FILES)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  if(NOT DEFINED type${extension})
    message(FATAL_ERROR "No content type is known for ${file}")
  endif()
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${hex}")
  string(APPEND entries "    Asset{\"/${name}\", \"${type${extension}}\", \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"app/server/assets.hpp\"

#include <array>

namespace rowhaul::server {

using namespace std::string_view_literals;

constexpr std::array all{
${entries}};

std::span<const Asset> dashboard_assets() { return all; }

}
")
