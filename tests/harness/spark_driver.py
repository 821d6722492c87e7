"""A Spark driver that, like a notebook, evaluates the expressions that come over a Unix socket."""

import json
import socket
import sys
import traceback
from pathlib import Path

import rowhaul
from pyspark.sql import SparkSession


def outcome_of(code, names):
    try:
        return {"value": eval(code, names)}
    except BaseException as error:
        text = traceback.format_exc()
        print(text, file=sys.stderr, flush=True)
        return {"error": str(error), "type": type(error).__name__, "traceback": text}


def serve(path):
    names = {"rowhaul": rowhaul, "spark": SparkSession.builder.getOrCreate()}
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{path}.new")
        listener.listen()
        Path(f"{path}.new").rename(path)
        while True:
            with listener.accept()[0] as link, link.makefile() as request:
                link.sendall(json.dumps(outcome_of(request.read(), names)).encode())


if __name__ == "__main__":
    serve(sys.argv[1])
