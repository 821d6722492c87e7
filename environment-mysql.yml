# The MySQL server for the tests. It has an environment of its own, .toolchain/mysql,
# because beside the rest it would force an old Arrow.
channels:
  - conda-forge
dependencies:
  - mysql-server=8.4
  - mysql-client=8.4
