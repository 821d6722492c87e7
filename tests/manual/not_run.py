"""The examples that cannot run here: for each page, words that they hold, and the reason."""

DEV = "./dev builds the program and runs these tests"
PACKAGES = "tests/packages installs, into folders of its own"

NOT_RUN = {
    "README.md": {"./dev ": DEV, "pip install .": PACKAGES},
    "docs/install.md": {"./dev ": DEV, "pip install": PACKAGES, "cmake --install": PACKAGES},
    "docs/library.md": {
        "./dev ": DEV,
        "cmake --install": "tests/exports/test_library.py installs, into a folder of its own",
    },
    "docs/shards.md": {"airflow.sdk": "the tests have no Airflow"},
    "docs/odbc.md": {
        "./dev ": DEV,
        "msodbcsql": "the tests have no SQL Server",
    },
}


def is_excused(example):
    return any(words in example.text for words in NOT_RUN.get(example.page, {}))
