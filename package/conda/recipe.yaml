# `./dev conda` and `./dev package` build this, with the libraries' versions from the toolchain.
context:
  version: ${{ env.get("ROWHAUL_VERSION") }}
  # A finished build to pack, in place of compiling.
  built: ${{ env.get("ROWHAUL_BUILT", default="") }}

package:
  name: rowhaul
  version: ${{ version }}

source:
  path: ../..

build:
  python:
    version_independent: true
  dynamic_linking:
    rpaths: [lib, lib/mariadb]
    overlinking_behavior: error
  script:
    - if: built
      then: folder="${{ built }}"
      else:
        - folder=build
        - >-
          cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
          -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DROWHAUL_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
        - cmake --build build -j "$CPU_COUNT"
    - cmake --install "$folder" --strip --component program --prefix "$PREFIX"
    - cmake --install "$folder" --strip --component python --prefix "$SP_DIR/rowhaul"

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - pkg-config
    - esbuild
  host:
    - python
    - python-abi3
    - nanobind
    - libpq
    - mariadb-connector-c
    - libsqlite
    - unixodbc
    - openssl
    - xxhash
    - libarrow
    - libparquet
    - libiconv
    - zlib
    - zstd
    - yaml
    - cli11
    - nlohmann_json
    - cpp-httplib
    - quickjs
  run:
    - python
  ignore_run_exports:
    # They are compiled in.
    from_package: [cli11, cpp-httplib, nanobind, nlohmann_json, quickjs]

tests:
  - script:
      - rowhaul --version
      - python -m rowhaul --version

about:
  summary: Moves tables and query results between databases, exactly and fast
  license: Apache-2.0
  license_file: LICENSE
