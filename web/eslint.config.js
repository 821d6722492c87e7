// For all JavaScript and TypeScript of the repository, from whose root ./dev lint runs it.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc", "cssText"];

export default defineConfig(
  globalIgnores(["build*", ".*"]),
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "always", { null: "ignore" }], "no-eval": "error" } },
  // Transforms run in QuickJS, where this is the one global beyond the language's own.
  { files: ["**/*.js"], languageOptions: { globals: { console: "readonly" } } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({
          property,
          message: "Users' text must stay text: use h().",
        })),
      ],
    },
  },
);
