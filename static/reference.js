// The API reference. Its trial requests use the visitor's own session.

const root = document.getElementById("reference");
const dark = matchMedia("(prefers-color-scheme: dark)");

function followTheme() {
  document.documentElement.classList.toggle("dark-mode", dark.matches);
}

function withCsrfToken(request) {
  const token = document.cookie.match(/(?:^|; )rubricator_csrf=([^;]*)/)?.[1];
  if (token && (request.method ?? "GET") !== "GET") request.headers["X-CSRFToken"] = token;
  return request;
}

/** Labels Swagger UI's fields, which have no names for a screen reader. */
function nameFields() {
  for (const field of root.querySelectorAll(":is(input, select, textarea):not([aria-label])")) {
    const parameter = field.closest("tr")?.querySelector(".parameter__name")?.textContent;
    field.setAttribute("aria-label", parameter ?? "Request body");
  }
}

new MutationObserver(nameFields).observe(root, { childList: true, subtree: true });
followTheme();
dark.addEventListener("change", followTheme);
window.SwaggerUIBundle({
  domNode: root,
  url: root.dataset.schema,
  requestInterceptor: withCsrfToken,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  // Show paths as plain text. Swagger UI would otherwise nest a link inside a button.
  plugins: [() => ({ components: { DeepLink: ({ text }) => text } })],
});
