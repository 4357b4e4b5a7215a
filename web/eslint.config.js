import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";

export default [
  js.configs.recommended,
  stylistic.configs.customize({
    quotes: "double", semi: true, braceStyle: "1tbs", arrowParens: true, quoteProps: "as-needed",
  }),
  {
    rules: {
      // tsc knows which names a browser and Node.js define.
      "no-undef": "off",
      curly: ["error", "multi-line"],
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // Names from a binary must never be parsed as markup.
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
      "@stylistic/max-len": ["error", 100],
    },
  },
];
