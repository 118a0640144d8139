// The linter's settings for the viewer's page. .ci/run installs what they need.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").browser } },
];
