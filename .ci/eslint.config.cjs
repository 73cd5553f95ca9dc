// ESLint's settings for the page and for the scripts that drive it. .ci/lint puts its packages on NODE_PATH.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: globals.browser } },
  // A script that drives a browser also holds functions that run in the page.
  { files: ['**/*.cjs'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
