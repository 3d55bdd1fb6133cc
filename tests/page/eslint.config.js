import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {
        languageOptions: { globals: globals.browser },
        rules: {
            eqeqeq: "error",
            "prefer-const": ["error", { destructuring: "all" }],
            "max-len": ["error", { code: 100, ignoreTemplateLiterals: true }],
        },
    },
    {
        files: ["tests/**"],
        languageOptions: { globals: globals.node },
        rules: { "max-len": "off" },
    },
];
