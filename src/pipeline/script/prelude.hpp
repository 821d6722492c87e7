#pragma once

#include <string_view>

namespace rowhaul::js {

/// The part of `ctx` that is written in JavaScript. `run` and `log` are ours.
constexpr std::string_view prelude = R"js((function (run, log) {
  "use strict";

  // JSON.stringify would turn NaN into null and a Map into {}, and knows no BigInt.
  function json(value) {
    if (typeof value?.toJSON === "function") value = value.toJSON() ?? NaN;
    if (value === null || value === undefined) return "null";
    if (typeof value === "bigint") return String(value);
    if (Object.is(value, -0)) return "-0";
    if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return JSON.stringify(value);
    if (Array.isArray(value)) return `[${Array.from(value, json).join(",")}]`;
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind !== "Object" || value instanceof Sql)
      throw `it is or holds ${kind === "Number" ? value : "a " + kind}, which JSON does not have`;
    const members = Object.entries(value).filter(([, each]) => each !== undefined);
    return `{${members.map(([key, each]) => JSON.stringify(key) + ":" + json(each)).join(",")}}`;
  }

  // Bytes as an ArrayBuffer, a Date as a number, and the rest as JSON. Throws a string.
  function flatten(value) {
    if (value instanceof ArrayBuffer) return value;
    if (value instanceof Uint8Array) return value.slice().buffer;
    if (typeof value === "function" || typeof value === "symbol") throw `it is a ${typeof value}`;
    if (!(value instanceof Date)) return json(value);
    if (Number.isNaN(value.getTime())) throw "it is an invalid Date";
    return value.getTime();
  }

  // Texts, and between each two a value or a list of rows.
  class Sql {
    constructor(text) {
      this.texts = [text];
      this.holes = [];
    }
    toString() {
      throw new TypeError("this would paste values into SQL; nest it in ctx.sql`...` instead");
    }
  }

  function sql(texts, ...values) {
    if (!Array.isArray(texts?.raw))
      throw new TypeError("ctx.sql is a tag: write ctx.sql`...`, with no parentheses");
    if (texts.includes(undefined))
      throw new TypeError("the SQL has an invalid escape; double its backslash");
    const whole = new Sql(texts[0]);
    values.forEach((value, i) => {
      const part = value instanceof Sql ? value : {texts: ["", ""], holes: [{value}]};
      whole.texts[whole.texts.length - 1] += part.texts[0];
      part.holes.forEach((hole, j) => {
        whole.holes.push(hole);
        whole.texts.push(part.texts[j + 1]);
      });
      whole.texts[whole.texts.length - 1] += texts[i + 1];
    });
    return whole;
  }

  function values(items) {
    if (!Array.isArray(items)) throw new TypeError("ctx.values takes an array of rows");
    const rows = Array.from(items, (item) => {
      if (Object.prototype.toString.call(item) === "[object Object]")
        throw new TypeError("a row of ctx.values is an array, such as [r.id, r.note]");
      return Array.isArray(item) ? item : [item];
    });
    if (rows.some((row) => row.length === 0 || row.length !== rows[0].length))
      throw new TypeError("the rows of ctx.values must have the same number of values");
    return Object.assign(new Sql(""), {texts: ["", ""], holes: [{rows}]});
  }

  function execute(connection, statement) {
    if (typeof statement === "string") statement = new Sql(statement);
    if (typeof connection !== "string" || !(statement instanceof Sql) || arguments.length > 2)
      throw new TypeError("write ctx.execute(connection, ctx.sql`...`)");
    try {
      return run(connection, statement.texts, statement.holes);
    } catch (error) {
      throw new Error(error?.message ?? "out of memory");
    }
  }

  function show(value) {
    try {
      return typeof value === "object" && !(value instanceof Error) ? json(value) : String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  const print = (...items) => log(items.map(show).join(" "));
  globalThis.console = {log: print, info: print, warn: print, error: print, debug: print};
  return {flatten, ctx: {sql, values, execute, settings: Object.create(null)}};
}))js";

}  // namespace rowhaul::js
