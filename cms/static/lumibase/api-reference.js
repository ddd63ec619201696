// Swagger UI, following the admin's theme.
{
  const root = document.documentElement;
  const followTheme = () => root.classList.toggle("dark-mode", root.classList.contains("dark"));
  new MutationObserver(followTheme).observe(root, { attributeFilter: ["class"] });
  followTheme();

  const domNode = document.getElementById("api-reference");
  // Without a validator, the description goes to no other host.
  SwaggerUIBundle({ domNode, url: domNode.dataset.url, validatorUrl: null, defaultModelsExpandDepth: 0 });
}
