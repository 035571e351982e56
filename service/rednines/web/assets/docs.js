// The OpenAPI file names a local development server. Use the server of this page instead.
const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
SwaggerUIBundle({ spec, dom_id: "#docs", validatorUrl: null, deepLinking: true });
