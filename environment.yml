# The toolchain, libraries and test tools. `./dev` installs them into .toolchain/main.
channels:
  - conda-forge
dependencies:
  # Build
  - gxx=15
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - ccache=4
  - pkg-config
  - clang=22.1.0
  - clang-tools=22.1
  # Databases
  - libpq=18
  - mariadb-connector-c=3.4
  - libsqlite=3.53
  # Data
  - xxhash=0.8
  # Program
  - cli11=2
  - nlohmann_json=3
  # Tests and benchmarks
  - gtest=1
  - rapidcheck
  - postgresql=18
  - sqlite=3.53
  - openssl=3
  - python=3.12
  - pytest
  - pytest-xdist
  - psycopg=3
  - pymysql=1
  - cryptography
  - hypothesis=6
  - ruff
  - mypy
  - types-pymysql
